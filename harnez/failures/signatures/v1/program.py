"""The program that a version 1 signature starts with.

`harnez.shell` chooses a call's program by rules that go on improving. These are its rules as they
were when version 1 was released, so that its ids stay the same.
"""

from harnez.shell.parse import is_assignment, parse
from harnez.shell.wrappers import Words, name_of, shell_text

_SET_UP = {"", "cd", "pushd", "popd", "export", "unset", "set", "source", ".", "local", "declare"}
_FILLER = {"echo", "printf", "true", ":", "sleep", "mkdir", "test", "[", "exit", "trap", "wait"}
_BUILDERS = {
    *("pytest", "tox", "nox", "unittest", "mypy", "pyright", "ruff", "make", "cmake", "ninja"),
    *("npm", "pnpm", "yarn", "bun", "tsc", "jest", "vitest", "eslint", "cargo", "go", "mvn"),
    *("gradle", "gradlew", "dotnet", "gcc", "g++", "clang", "rspec", "bazel", "ctest", "just"),
}
_UV = "--with --python -p --project --directory --extra --group --package --env-file --from"
# Each wrapper, with its options that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "sudo": "-u -g -C -h -p",
    "doas": "-u",
    "time": "-f -o",
    "nice": "-n",
    "nohup": "",
    "exec": "-a",
    "command": "",
    "builtin": "",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --kill-after --signal",
    "uvx": _UV,
    "npx": "-p --package",
    "bunx": "",
    "uv run": _UV,
    "pipx run": "--spec",
    "poetry run": "",
    "pipenv run": "",
    "pdm run": "",
    "hatch run": "",
    "conda run": "-n --name -p --prefix",
    "npm exec": "-p --package",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn dlx": "",
    "bundle exec": "",
    "harnez exec": "--timeout --ticket --session --host --call",
}


def program_of(text: str, depth: int = 4) -> str | None:
    steps = [_unwrap(c.words) for c in parse(text).commands if c.inside != "substitution"]
    if not steps:
        return None
    main = min(steps, key=lambda words: _rank(name_of(words)))
    name = name_of(main)
    script = shell_text(name, main[1:]) if depth else None
    return (script and program_of(script, depth - 1)) or name[:100] or None


def _rank(name: str) -> tuple[bool, ...]:
    return not name, name in _SET_UP, name in _FILLER, name not in _BUILDERS


def _unwrap(words: Words) -> Words:
    while 0 < (length := _wrapper_length(words)) < len(words):
        words = words[length:]
    return words


def _wrapper_length(words: Words) -> int:
    name = name_of(words)
    pair = f"{name} {words[1]}" if len(words) > 1 else ""
    if name.startswith(("python", "pypy")) and words[1:2] == ["-m"]:
        return 2
    wrapper = pair if pair in _WRAPPERS else name
    if wrapper not in _WRAPPERS or pair in ("command -v", "command -V"):
        return 0
    at = len(wrapper.split())
    while at < len(words) and ((words[at] or "").startswith("-") or is_assignment(words[at])):
        at += 2 if words[at] in _WRAPPERS[wrapper].split() else 1
    return at + 1 if wrapper == "timeout" else at
