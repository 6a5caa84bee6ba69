"""Name the job that a command asks of its program: `go test`, `npm run build`, `gh pr view`."""

from __future__ import annotations

from harnez.shell.programs import program_named
from harnez.shell.wrappers import Words

MAX_WORD_CHARS = 32
_MAX_DIGITS = 2
_MAX_VERBS = 3
# After one of these the next word still chooses the job.
_GROUPS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("run", "run-script")),
    **dict.fromkeys(("mise", "turbo", "nx", "lerna", "moon", "pixi"), ("run", "r", "run-many")),
    **dict.fromkeys(("docker", "podman"), ("compose", "container", "image", "volume", "system")),
    "git": ("stash", "worktree", "remote", "submodule", "lfs"),
    "go": ("mod", "work", "tool"),
    "uv": ("pip", "tool", "python"),
    "cargo": ("nextest",),
    "deno": ("task",),
    "composer": ("run", "run-script"),
}
# These take any number of tasks, as in `mvn clean test`.
_SEVERAL_TASKS = ("make", "gmake", "mvn", "mvnw", "gradle", "gradlew", "sbt", "rake")
_LINTERS_VERBS = ("check", "format", "lint", "ci", "run", "fmt", "install", "linters", "version")


def operands(arguments: Words) -> list[str]:
    """Return the words that are no options. One that needs expanding reads as `$`."""
    return [word or "$" for word in arguments if not (word or "").startswith("-")]


def own_operands(name: str, arguments: Words) -> list[str]:
    """As `operands`, without the values of known options, variables and what follows `--`."""
    with_value, found, skip = program_named(name).options, [], False
    for word in arguments:
        if word == "--":
            break
        if not skip and not (word or "").startswith(("-", "+")) and "=" not in (word or ""):
            found.append(word or "$")
        skip = word in with_value
    return found


def verbs_of(name: str, arguments: Words) -> list[str]:
    """Return the words that choose the job. Those of an unknown program could be anything."""
    program = program_named(name)
    if not program.verbs:
        return []
    words = own_operands(name, arguments)
    if name in _SEVERAL_TASKS:
        return [word for word in words if is_plain_word(word)][:_MAX_VERBS]
    if name == "yarn" and words[:1] == ["workspace"]:
        words = words[2:]
    first = words[0] if words else ""
    count = program.verbs + (first in _GROUPS.get(name, ()))
    if first == "api":  # What follows is an address.
        count = 1
    elif program.kind == "lint" and first not in _LINTERS_VERBS:
        count = 0
    verbs = []
    for word in words[:count]:
        if not is_plain_word(word):
            break
        verbs.append(word)
    return verbs


def is_plain_word(word: str) -> bool:
    """Tell a word such as `test:e2e` from a path, an id or a secret."""
    letters = word.replace(":", "").replace("-", "").replace("_", "")
    if not (letters.isascii() and letters.isalnum() and letters[0].isalpha()):
        return False
    return len(word) <= MAX_WORD_CHARS and sum(map(str.isdigit, word)) <= _MAX_DIGITS


def parts_of(name: str) -> list[str]:
    """Split a task's or script's name: `test:unit`, `run_tests.sh` and `testDebug` hold `test`."""
    if name.isalpha() and name.islower():
        return [name[-100:]]
    spaced = (f" {c}" if c.isupper() else c if c.isalnum() else " " for c in name[-100:])
    return "".join(spaced).lower().split()
