"""All that harnez knows of programs by their names."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["reader", "checker", "linter", "build tool", "formatter", "shell", "unknown"]

# Of a call's steps, the first with the lowest rank names the call: `git add . && pytest` is pytest.
MAIN, ORDINARY, FILLER, SET_UP = range(4)


class Program:
    def __init__(
        self,
        kind: Kind = "unknown",
        rank: int = ORDINARY,
        *,
        prints: bool = False,
        answers: bool = False,
        test_paths_from: int | None = None,
        family: str | None = None,
        wraps: str | None = None,
    ) -> None:
        self.kind = kind
        """A reader changes nothing. A checker tests or compiles. A build tool's verb decides."""
        self.rank = rank
        self.prints = prints
        """With its output sent to a file, it edits that file."""
        self.answers = answers
        """Its exit status 1 means "no match" or "they differ"."""
        self.test_paths_from = test_paths_from
        """For a test runner: how many operands come before those that choose tests."""
        self.family = family
        """Programs of one family can do each other's job."""
        self.wraps = wraps
        """For a wrapper, which only starts another program: its options that take a value."""


_UV = "--with --python -p --project --directory --extra --group --package --env-file --from"

# Names are separated by commas, since a wrapper's may be two words.
_TABLE = {
    # The shell's own
    "cd, pushd, popd, set": Program("reader", SET_UP),
    "export, unset, source, ., local, declare": Program(rank=SET_UP),
    "true, :, sleep, exit, wait": Program("reader", FILLER),
    "echo, printf": Program("reader", FILLER, prints=True),
    "test, [": Program("reader", FILLER, answers=True),
    "mkdir, trap": Program(rank=FILLER),
    "sh, bash, zsh, dash, ksh": Program("shell"),
    # Readers
    "cat, sed, awk, jq, sort": Program("reader", prints=True),
    "grep, rg, ag": Program("reader", answers=True, family="grep"),
    "egrep, fgrep, diff, cmp, pgrep, which": Program("reader", answers=True),
    "head, tail, ls, tree, pwd, find, fd, wc, nl, type, file, stat, du, df": Program("reader"),
    "ps, lsof, ss, id, false, date, printenv, uniq, cut, tr, less, more, man": Program("reader"),
    "uname, whoami, realpath, dirname, basename, tee, harnez, netstat": Program("reader"),
    # Tests, compilers, linters and formatters
    "pytest, unittest, jest, vitest, rspec": Program("checker", MAIN, test_paths_from=0),
    "mocha": Program("checker", test_paths_from=0),
    "tox, nox, mypy, pyright, tsc, ctest, ninja, gcc, g++, clang": Program("checker", MAIN),
    "py.test, phpunit, cc, clang++, rustc, javac": Program("checker"),
    "ruff, eslint": Program("linter", MAIN),
    "flake8, pylint, shellcheck": Program("linter"),
    "black, isort, rustfmt, patch": Program("formatter"),
    # Build tools
    "npm, pnpm, yarn": Program("build tool", MAIN, test_paths_from=1, family="npm"),
    "bun": Program("build tool", MAIN, family="npm"),
    "cargo": Program("build tool", MAIN, test_paths_from=1),
    "make, just, cmake, go, mvn, gradle, gradlew, dotnet, bazel": Program("build tool", MAIN),
    "gmake, mvnw, swift, mix, deno": Program("build tool"),
    "docker, podman": Program(family="docker"),
    # Wrappers
    "env": Program("reader", wraps="-u --unset -C --chdir"),
    "command": Program("reader", answers=True, wraps=""),
    "sudo": Program(wraps="-u -g -C -h -p"),
    "doas": Program(wraps="-u"),
    "time": Program(wraps="-f -o"),
    "nice": Program(wraps="-n"),
    "exec": Program(wraps="-a"),
    "stdbuf": Program(wraps="-i -o -e"),
    "timeout": Program(wraps="-k -s --kill-after --signal"),
    "uvx, uv run": Program(wraps=_UV),
    "npx, npm exec": Program(wraps="-p --package"),
    "pipx run": Program(wraps="--spec"),
    "conda run": Program(wraps="-n --name -p --prefix"),
    "nohup, builtin, bunx, pnpm exec, pnpm dlx, yarn dlx, bundle exec": Program(wraps=""),
    "poetry run, pipenv run, pdm run, hatch run": Program(wraps=""),
    "harnez exec": Program(wraps="--timeout --ticket --session --host --call"),
}
_BY_NAME = {name: program for names, program in _TABLE.items() for name in names.split(", ")}
_BY_NAME[""] = Program("reader", SET_UP)  # A bare assignment, or a name that needs expanding.
_UNKNOWN = Program()


def program_named(name: str) -> Program:
    return _BY_NAME.get(name, _UNKNOWN)
