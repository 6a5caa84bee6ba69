"""Tell from a command's words whether it only looks, checks the code, edits it, or does more."""

from __future__ import annotations

from harnez.capture.launchers import Words

EDIT = "edit"
OTHER = "other"
"""It may have changed something, as an install does, or a program that is not known."""

_PRINTERS = {"cat", "echo", "printf", "sed", "awk", "jq", "head", "tail", "sort"}
_LOOKERS = {
    *_PRINTERS,
    *("", "ls", "tree", "pwd", "find", "fd", "grep", "egrep", "fgrep", "rg", "ag", "wc", "nl"),
    *("which", "type", "command", "file", "stat", "du", "df", "ps", "pgrep", "lsof", "ss", "id"),
    *("diff", "cmp", "test", "[", "true", "false", ":", "sleep", "date", "env", "printenv"),
    *("uniq", "cut", "tr", "less", "more", "man", "uname", "whoami", "realpath", "dirname"),
    *("basename", "exit", "set", "cd", "pushd", "popd", "wait", "tee", "harnez", "netstat"),
}
_LOOKING_VERBS = {
    *("status", "log", "diff", "show", "blame", "grep", "ls-files", "rev-parse", "list", "ls"),
    *("freeze", "info", "view", "tree", "why", "outdated", "search", "ps", "logs", "version"),
    *("help", "inspect", "describe"),
}
_CHECKERS = {
    *("pytest", "py.test", "unittest", "tox", "nox", "mypy", "pyright", "tsc", "jest", "vitest"),
    *("mocha", "rspec", "phpunit", "ctest", "ninja", "gcc", "g++", "cc", "clang", "clang++"),
    *("rustc", "javac"),
}
_LINTERS = {"ruff", "eslint", "flake8", "pylint", "shellcheck"}
_BUILD_TOOLS = {"make", "gmake", "just", "cmake", "npm", "pnpm", "yarn", "bun", "cargo", "go"}
_BUILD_TOOLS |= {"mvn", "mvnw", "gradle", "gradlew", "dotnet", "bazel", "swift", "mix", "deno"}
_TEST_VERBS = ("test", "check", "typecheck", "verify", "nextest", "clippy", "vet")
_BUILD_VERBS = ("build", "compile", "package", "all")
_FORMATTERS = {"black", "isort", "rustfmt", "patch"}
ONLY_ASKS = {"--help", "-h", "--version", "--dry-run", "--collect-only", "--co", "--no-run"}
"""Options with which a program does not do its job."""


def operands(arguments: Words) -> list[str]:
    """Return the words that are no options. One that needs expanding reads as `$`."""
    return [word or "$" for word in arguments if not (word or "").startswith("-")]


def _verb(name: str, arguments: Words) -> str:
    words = operands(arguments)
    skipped = "-C" in arguments[:1] or (words[:1] in (["run"], ["pip"]) and name != "cargo")
    return next(iter(words[skipped:]), "")


def is_check(name: str, arguments: Words) -> bool:
    """Tell whether this runs tests, a build or a type checker."""
    if not ONLY_ASKS.isdisjoint(arguments):
        return False
    if name in _BUILD_TOOLS:
        verb = _verb(name, arguments)
        by_default = name in ("make", "gmake") and not verb.strip("0123456789")
        return by_default or "--build" in arguments or verb.startswith(_TEST_VERBS + _BUILD_VERBS)
    return name in _CHECKERS or (name == "node" and "--test" in arguments)


def effect_of(name: str, arguments: Words, redirected: bool) -> str | None:
    """Return `EDIT`, `OTHER`, or None for a command that leaves things as they were."""
    verb = _verb(name, arguments)
    in_place = any((word or "").startswith(("-i", "-pi", "--in-place")) for word in arguments)
    rewrites = "--fix" in arguments or "--write" in arguments or verb in ("format", "fmt")
    if (
        (name in ("sed", "perl") and in_place)
        or (name in _PRINTERS and redirected and name not in ("head", "tail"))
        or (name == "git" and verb == "apply")
        or name == "apply_patch"
        or ((rewrites or name in _FORMATTERS) and "--check" not in arguments)
    ):
        return EDIT
    if name in _LOOKERS or name in _LINTERS or not ONLY_ASKS.isdisjoint(arguments):
        return None
    if verb in _LOOKING_VERBS or (name in _BUILD_TOOLS and verb == "lint"):
        return None
    # A build leaves files that a later command may need; a test run does not.
    tests = name in _CHECKERS or verb.startswith(_TEST_VERBS)
    return None if tests and is_check(name, arguments) else OTHER
