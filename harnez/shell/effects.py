"""Tell from a command's words whether it only reads, checks the code, edits it, or does more."""

from __future__ import annotations

from harnez.shell.programs import program_named
from harnez.shell.words import Words, name_of, operands, own_operands, parts_of

EDIT = "edit"
OTHER = "other"
"""It may have changed something, as an install does, or a program that is not known."""
TEST, BUILD, LINT = "test", "build", "lint"
"""The kinds of check. A type checker counts as a build."""
DRY_OPTIONS = {"--help", "-h", "--version", "--dry-run", "--collect-only", "--co", "--no-run"}
"""Options with which a program does not do its job."""
INLINE_OPTIONS = {"-c", "-e", "-p", "-", "--eval"}
"""Options with which an interpreter runs code that is not in a file."""

_SHOWING_VERBS = {
    *("log", "logs", "diff", "show", "blame", "grep", "view", "cat-file", "describe", "doc"),
    *("help", "capture", "capture-pane", "api", "search", "inspect", "checks", "get", "watch"),
    "trace",
}
"""With these a program prints text that it did not write."""
_READING_VERBS = {
    *("status", "ls-files", "ls-tree", "ls-remote", "rev-parse", "rev-list", "merge-base", "list"),
    *("ls", "freeze", "info", "tree", "why", "outdated", "ps", "version", "check-ignore", "env"),
    *("show-ref", "reflog", "shortlog", "for-each-ref", "tasks", "linters", "which"),
    *_SHOWING_VERBS,
}
_ANALYSING_PARTS = {"check", "checks", "typecheck", "types", "vet", "clippy", "validate"}
# The first kind with a part in a task's name wins.
_CHECK_PARTS = {
    TEST: {"test", "tests", "spec", "specs", "e2e", "nextest", "verify", "coverage", "unit"},
    LINT: {"lint", "linter", "checkstyle", "detekt", "analyze", "credo"},
    BUILD: {"build", "compile", "package", "assemble", "all", *_ANALYSING_PARTS},
}
_FORMATTING_PARTS = {"format", "fmt", "fix", "spotless"}
_CHORE_PARTS = {"clean", "setup", "install", "up", "down", "deploy", "publish", "start", "update"}
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb")
_SOURCE_ENDINGS = (
    *(".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte", ".go", ".rs", ".rb", ".php"),
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".cs", ".java", ".kt", ".scala", ".swift", ".ex", ".exs"),
)
_WRITING_OPTIONS = {"--fix", "--write", "--apply", "--autocorrect"}
_CHECKING_OPTIONS = {"--check", "--check-only", "--diff", "--verify-no-changes"}
_LISTING_OPTIONS = {"--list", "-list", "--listTests", "--list-tests", "--fixtures", "--setup-plan"}
_RUNS_NO_CHECK = DRY_OPTIONS | _LISTING_OPTIONS


def check_kind(name: str, arguments: Words, verbs: list[str]) -> str | None:
    """Return `TEST`, `BUILD` or `LINT` for a command that runs one."""
    kind = program_named(name).kind
    if kind == "reader" or not _RUNS_NO_CHECK.isdisjoint(arguments):
        return None
    if kind in (TEST, BUILD):
        return kind
    if kind == "formatter" or (kind != "other" and _formats(verbs)):
        only_checks = not _CHECKING_OPTIONS.isdisjoint(arguments) or "check" in _parts(verbs)
        return LINT if only_checks or "lint" in _parts(verbs) else None
    if kind == LINT:
        return None if verbs and verbs[0] in (*_READING_VERBS, "install") else LINT
    if kind == "task runner":
        return _kind_of_task(name, arguments, verbs)
    if kind in ("interpreter", "shell"):
        if "--test" in arguments or operands(arguments)[:2] == ["manage.py", "test"]:
            return TEST
        name = "".join(operands(arguments)[:1]).rpartition("/")[2]
    if name.endswith(_SCRIPT_ENDINGS) and " " not in name:
        return _kind_of_name(name)
    return BUILD if verbs[-1:] == ["build"] else None


def _kind_of_task(name: str, arguments: Words, verbs: list[str]) -> str | None:
    if name in ("make", "gmake", "just") and "-n" in arguments:  # It only prints the commands.
        return None
    if "--build" in arguments:
        return BUILD
    if not verbs:
        has_target = any(not word.isdigit() for word in own_operands(name, arguments))
        return BUILD if name in ("make", "gmake") and not has_target else None
    if verbs[-1] == "install" and name in ("mvn", "mvnw"):
        return TEST
    installs = verbs == ["ci"] and program_named(name).family == "npm"
    if verbs[-1] == "ci" and not installs:
        return TEST
    # `pnpm vitest` starts that program.
    kinds = {_kind_of_name(verb) or program_named(verb).kind for verb in verbs}
    return next((kind for kind in _CHECK_PARTS if kind in kinds), None)


def _kind_of_name(name: str) -> str | None:
    parts = set(parts_of(name))
    if parts & _CHORE_PARTS:
        return None
    return next((kind for kind, signs in _CHECK_PARTS.items() if parts & signs), None)


def _parts(verbs: list[str]) -> set[str]:
    return {part for verb in verbs for part in parts_of(verb)}


def _formats(verbs: list[str]) -> bool:
    return not _FORMATTING_PARTS.isdisjoint(_parts(verbs[-1:]))


def reading_verb(name: str, arguments: Words, verbs: list[str]) -> str | None:
    """Return the word that tells that the program only reads, as `log` does in `git log`."""
    if not DRY_OPTIONS.isdisjoint(arguments):
        return "help"
    program = program_named(name)
    if program.kind == "other" and not program.verbs and not program.deletes:
        verbs = operands(arguments)[:2]
    elif program.kind == "task runner" and verbs[:1] in (["get"], ["run"], ["watch"]):
        return None
    return next(
        (verb for verb in verbs if verb in _READING_VERBS or verb.startswith(("list-", "is-"))),
        None,
    )


def displays(name: str, arguments: Words, verbs: list[str]) -> bool:
    """Tell whether a command displays files, logs, diffs or search hits."""
    if name == "ssh" or "exec" in verbs:
        remote = (word.partition(" ")[0] for word in operands(arguments))
        return any(program_named(each).shows for each in remote)
    if name == "unzip":
        return "-p" in arguments or "-c" in arguments
    return program_named(name).shows or reading_verb(name, arguments, verbs) in _SHOWING_VERBS


def effect_of(name: str, arguments: Words, verbs: list[str], check: str | None) -> str | None:
    """Return `EDIT`, `OTHER`, or None for a command that leaves things as they were."""
    if _edits(name, arguments, verbs):
        return EDIT
    if program_named(name).kind == "reader" or reading_verb(name, arguments, verbs):
        return None
    if name == "git" and _only_asks_git(arguments, verbs):
        return None
    # A build leaves files that a later command may need; other checks do not.
    if check == BUILD and program_named(name).kind != BUILD:
        return None if _parts(verbs) & _ANALYSING_PARTS else OTHER
    return None if check else OTHER


def _only_asks_git(arguments: Words, verbs: list[str]) -> bool:
    rest = own_operands("git", arguments)[1:]
    if verbs == ["config"]:
        changes = any((word or "").startswith(("--unset", "--remove")) for word in arguments)
        return not changes and (len(rest) <= 1 or rest[0] == "get" or "--get" in arguments)
    if verbs == ["symbolic-ref"]:
        return len(rest) == 1 and "-d" not in arguments and "--delete" not in arguments
    return verbs in (["branch"], ["remote"], ["tag"]) and not rest


def _edits(name: str, arguments: Words, verbs: list[str]) -> bool:
    if name in ("sed", "gsed", "perl", "yq"):
        return any(_is_in_place(word or "") for word in arguments)
    if name == "find":
        return "-delete" in arguments or ("-exec" in arguments and _execs_an_edit(arguments))
    if name == "apply_patch" or (name == "git" and verbs == ["apply"]):
        return "--check" not in arguments
    if name in ("rm", "mv", "cp") or (name == "git" and verbs in (["rm"], ["mv"])):
        files = operands(arguments)
        return any(map(_is_source_file, files[-1:] if name == "cp" else files))
    if name == "git" and _takes_edits_back(arguments, verbs):
        return True
    kind = program_named(name).kind
    if kind == "reader" or not (_CHECKING_OPTIONS | DRY_OPTIONS).isdisjoint(arguments):
        return False
    if not _WRITING_OPTIONS.isdisjoint(arguments):
        return True
    if kind == LINT and ("-w" in arguments or (name == "clang-format" and "-i" in arguments)):
        return True
    formats = kind == "formatter" or (kind != "other" and _formats(verbs))
    return formats and "check" not in _parts(verbs)


def _is_source_file(path: str) -> bool:
    is_temporary = path.startswith(("/tmp/", "/private/", "/var/"))
    return path.endswith(_SOURCE_ENDINGS) and not is_temporary


def _takes_edits_back(arguments: Words, verbs: list[str]) -> bool:
    """Tell whether git takes edits back or restores them. A change of branch is not an edit."""
    if verbs[:1] == ["stash"]:
        return verbs[1:] in ([], ["push"], ["save"], ["pop"], ["apply"])
    if verbs == ["restore"]:
        return "--staged" not in arguments or "--worktree" in arguments
    if verbs == ["checkout"]:
        return "--" in arguments or "." in arguments
    return verbs == ["reset"] and "--hard" in arguments


def _is_in_place(word: str) -> bool:
    """Recognise `-i`, also after other flags as in `-0pi`, and before a backup's suffix."""
    if not word.startswith("-"):
        return False
    return word.startswith("--in-place") or word[1:].lstrip("Ernszup0lwa").startswith("i")


def _execs_an_edit(arguments: Words) -> bool:
    words = arguments[arguments.index("-exec") + 1 :]
    name = name_of(words)
    return name == "rm" or (name in ("sed", "perl") and _edits(name, words[1:], []))
