"""Tell from a command's words whether it only reads, checks the code, edits it, or does more."""

from __future__ import annotations

from harnez.shell.programs import program_named
from harnez.shell.wrappers import Words

EDIT = "edit"
OTHER = "other"
"""It may have changed something, as an install does, or a program that is not known."""

_READING_VERBS = {
    *("status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "list", "ls"),
    *("freeze", "info", "view", "tree", "why", "outdated", "search", "ps", "logs", "version"),
    *("help", "inspect", "describe"),
}
_TEST_VERBS = ("test", "check", "typecheck", "verify", "nextest", "clippy", "vet")
_BUILD_VERBS = ("build", "compile", "package", "all")
DRY_OPTIONS = {"--help", "-h", "--version", "--dry-run", "--collect-only", "--co", "--no-run"}
"""Options with which a program does not do its job."""


def operands(arguments: Words) -> list[str]:
    """Return the words that are no options. One that needs expanding reads as `$`."""
    return [word or "$" for word in arguments if not (word or "").startswith("-")]


def _verb(name: str, arguments: Words) -> str:
    """Return the word that chooses the job: `test` in `npm run test` and `make -C api test`."""
    words = operands(arguments)
    if arguments[:1] == ["-C"] or (words[:1] in (["run"], ["pip"]) and name != "cargo"):
        words = words[1:]
    return words[0] if words else ""


def is_check(name: str, arguments: Words) -> bool:
    """Tell whether this runs tests, a build or a type checker."""
    if not DRY_OPTIONS.isdisjoint(arguments):
        return False
    kind = program_named(name).kind
    if kind == "build tool":
        verb = _verb(name, arguments)
        by_default = name in ("make", "gmake") and not verb.strip("0123456789")
        return by_default or "--build" in arguments or verb.startswith(_TEST_VERBS + _BUILD_VERBS)
    return kind == "checker" or (name == "node" and "--test" in arguments)


def effect_of(name: str, arguments: Words, redirected: bool) -> str | None:
    """Return `EDIT`, `OTHER`, or None for a command that leaves things as they were."""
    program, verb = program_named(name), _verb(name, arguments)
    in_place = any((word or "").startswith(("-i", "-pi", "--in-place")) for word in arguments)
    rewrites = "--fix" in arguments or "--write" in arguments or verb in ("format", "fmt")
    if (
        (name in ("sed", "perl") and in_place)
        or (program.prints and redirected)
        or (name == "git" and verb == "apply")
        or name == "apply_patch"
        or ((rewrites or program.kind == "formatter") and "--check" not in arguments)
    ):
        return EDIT
    if program.kind in ("reader", "linter") or not DRY_OPTIONS.isdisjoint(arguments):
        return None
    if verb in _READING_VERBS or (program.kind == "build tool" and verb == "lint"):
        return None
    # A build leaves files that a later command may need; a test run does not.
    tests = program.kind == "checker" or verb.startswith(_TEST_VERBS)
    return None if tests and is_check(name, arguments) else OTHER
