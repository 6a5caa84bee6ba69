"""Read the words of a simple command: its wrappers, its program, its task and its operands.

A wrapper only starts another program, as `env` and `uv run` do. A task is a program with the verbs
that choose its job, such as `npm run build`.
"""

from __future__ import annotations

from harnez.shell.parse import is_assignment
from harnez.shell.programs import program_named

Words = list[str | None]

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


def name_of(words: Words) -> str:
    return (words[0] or "").rpartition("/")[2] if words else ""


def peel(words: Words) -> list[tuple[str, Words]]:
    """Split into wrappers, each with its own arguments, and last the program that they start."""
    layers: list[tuple[str, Words]] = []
    while True:
        name = name_of(words)
        pair = f"{name} {words[1]}" if len(words) > 1 else ""
        if name.startswith(("python", "pypy")) and words[1:2] == ["-m"] and len(words) > 2:
            wrapper, at = "python -m", 2
        elif program_named(pair).wraps is not None:
            wrapper, at = pair, _skip_options(words, 2, pair)
        elif program_named(name).wraps is not None and pair not in ("command -v", "command -V"):
            wrapper, at = name, _skip_options(words, 1, name)
            if name in ("timeout", "gtimeout"):
                at += 1  # Its duration.
        else:
            wrapper, at = name, len(words)
        if at >= len(words):
            return [*layers, (name, words[1:])]
        layers.append((wrapper, words[wrapper.count(" ") + 1 : at]))
        words = words[at:]


def _skip_options(words: Words, at: int, wrapper: str) -> int:
    with_value = (program_named(wrapper).wraps or "").split()
    if with_value == ["--"]:  # Its own operands come first, as in `mise exec node@22 -- npm test`.
        return words.index("--") + 1 if "--" in words else len(words)
    while at < len(words) and ((words[at] or "").startswith("-") or is_assignment(words[at])):
        at += 2 if words[at] in with_value else 1
    return at


def shell_text(name: str, arguments: Words) -> str | None:
    """Return the script of `bash -c SCRIPT`, `zsh -lc SCRIPT` and the like."""
    if program_named(name).kind != "shell":
        return None
    has_c = skip = False
    for word in arguments:
        if skip:
            skip = False
        elif word and word[0] in "-+":
            short = not word.startswith("--")
            has_c = has_c or (short and "c" in word)
            skip = word[-1] in "oO" if short else word in ("--rcfile", "--init-file")
        else:
            return word if has_c else None
    return None


def operands(arguments: Words) -> list[str]:
    """Return the words that are not options. One that needs expanding reads as `$`."""
    return [word or "$" for word in arguments if not (word or "").startswith("-")]


def own_operands(name: str, arguments: Words) -> list[str]:
    """Return the operands before `--`, without variables and the values of known options."""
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
