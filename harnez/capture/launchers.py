"""See through programs that only start another: `env`, `uv run`, `bash -c`, `harnez exec`."""

from __future__ import annotations

from harnez.capture.shell import is_assignment

Words = list[str | None]

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_UV = "--with --python -p --project --directory --extra --group --package --env-file --from"
# Each launcher, with its options that take a value.
_LAUNCHERS = {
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


def name_of(words: Words) -> str:
    return (words[0] or "").rpartition("/")[2] if words else ""


def peel(words: Words) -> list[tuple[str, Words]]:
    """Split into launchers, each with its own arguments, and last the program that they start."""
    layers: list[tuple[str, Words]] = []
    while True:
        name = name_of(words)
        pair = f"{name} {words[1]}" if len(words) > 1 else ""
        if name.startswith(("python", "pypy")) and words[1:2] == ["-m"] and len(words) > 2:
            launcher, at = "python -m", 2
        elif pair in _LAUNCHERS:
            launcher, at = pair, _skip_options(words, 2, pair)
        elif name in _LAUNCHERS and pair not in ("command -v", "command -V"):
            launcher, at = name, _skip_options(words, 1, name) + (name == "timeout")
        else:
            launcher, at = name, len(words)
        if at >= len(words):
            return [*layers, (name, words[1:])]
        layers.append((launcher, words[launcher.count(" ") + 1 : at]))
        words = words[at:]


def _skip_options(words: Words, at: int, launcher: str) -> int:
    with_value = _LAUNCHERS[launcher].split()
    while at < len(words) and ((words[at] or "").startswith("-") or is_assignment(words[at])):
        at += 2 if words[at] in with_value else 1
    return at


def shell_text(name: str, arguments: Words) -> str | None:
    """Return the script of `bash -c SCRIPT`, `zsh -lc SCRIPT` and the like."""
    if name not in _SHELLS:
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
