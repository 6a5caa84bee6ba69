"""The table of what harnez knows about programs, by their names."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal[
        "reader",
        "test",
        "build",
        "lint",
        "formatter",
        "task runner",
        "interpreter",
        "shell",
        "other",
    ]

# Of a call's steps, the first with the lowest rank names the call: `git add . && pytest` is pytest.
MAIN, ORDINARY, CHORE, READER, FILLER, SET_UP = range(6)


class Program:
    def __init__(
        self,
        kind: Kind = "other",
        rank: int | None = None,
        *,
        prints: bool = False,
        shows: bool = False,
        answers: bool = False,
        tidies: bool = False,
        deletes: bool = False,
        verbs: int = 0,
        options: str = "",
        test_paths_from: int | None = None,
        family: str | None = None,
        wraps: str | None = None,
    ) -> None:
        self.kind = kind
        """A reader changes nothing. What a task runner does depends on the task's name."""
        self.rank = rank if rank is not None else READER if kind == "reader" else ORDINARY
        self.prints = prints
        """With its output sent to a file, it edits that file."""
        self.shows = shows
        """It prints text that it did not write, in which an error is only quoted."""
        self.answers = answers
        """Its exit status 1 means "no match" or "they differ"."""
        self.tidies = tidies
        """Its failure is routine when there was nothing to do."""
        self.deletes = deletes
        """It removes or overwrites files, or ends processes."""
        self.verbs = verbs
        """How many operands choose its job: one for `git push`, two for `gh pr view`."""
        self.options = options.split()
        """Its options that take a value and may come before those operands."""
        self.test_paths_from = test_paths_from
        """For a test runner: how many operands come before those that choose tests."""
        self.family = family
        """Programs of one family can do each other's job."""
        self.wraps = wraps
        """For a wrapper, which only starts another program: its options that take a value."""


def _runner(options: str = "", rank: int = MAIN, test_paths_from: int | None = None) -> Program:
    return Program("task runner", rank, verbs=1, options=options, test_paths_from=test_paths_from)


_UV = "--with --python -p --project --directory --extra --group --package --env-file --from"
_NPM = "-w --workspace --prefix --filter -F -C --dir --cwd --env-file"
_DOCKER = "-f --file -p --project-name --profile --env-file -H --context"

# Names are separated by commas, since a wrapper's may be two words.
_TABLE = {
    # The shell's own
    "cd, pushd, popd, set": Program("reader", SET_UP),
    "export, unset, source, ., local, declare": Program(rank=SET_UP),
    "true, :, sleep, exit, wait, return, break, continue": Program("reader", FILLER),
    "echo, printf": Program("reader", FILLER, prints=True),
    "test, [, read": Program("reader", FILLER, answers=True),
    "mkdir, trap": Program(rank=FILLER, tidies=True),
    "sh, bash, zsh, dash, ksh": Program("shell"),
    # Readers
    "cat, sed, gsed, awk, jq, yq, sort, head, tail": Program("reader", prints=True, shows=True),
    "grep, rg, ag": Program("reader", shows=True, answers=True, family="grep"),
    "egrep, fgrep, zgrep, diff": Program("reader", shows=True, answers=True),
    "cmp, pgrep, which, type, lsof, printenv": Program("reader", answers=True),
    "nl, uniq, cut, tr, less, more, man, tee, bat, tac, zcat, column": Program(
        "reader", shows=True
    ),
    "strings, xxd, od, base64, journalctl, dmesg, json.tool": Program("reader", shows=True),
    "ls, tree, pwd, find, fd, wc, file, stat, du, df, ps, ss, id, false, date": Program("reader"),
    "uname, whoami, hostname, realpath, readlink, dirname, basename, netstat": Program("reader"),
    "md5, md5sum, shasum, sha256sum, seq, yes, harnez": Program("reader"),
    # Tests
    "pytest, unittest, jest, vitest, rspec": Program("test", MAIN, test_paths_from=0),
    "mocha, py.test, ava, phpunit, pest, bats, prove": Program("test", test_paths_from=0),
    "tox, nox, ctest, gotestsum": Program("test", MAIN),
    # Compilers and type checkers
    "mypy, pyright, tsc, ninja, gcc, g++, clang": Program("build", MAIN),
    "cc, c++, clang++, rustc, javac, kotlinc, swiftc, xcodebuild, msbuild": Program("build"),
    "basedpyright, ty, pyrefly, py_compile, tsgo, vue-tsc, svelte-check": Program("build"),
    "webpack, rollup, esbuild, tsup, sphinx-build": Program("build"),
    # Linters and formatters
    "ruff": Program("lint", MAIN, verbs=1),
    "eslint": Program("lint", MAIN),
    "biome, golangci-lint, pre-commit, prek, lefthook": Program("lint", verbs=1),
    "flake8, pylint, bandit, shellcheck, staticcheck, oxlint, stylelint, knip": Program("lint"),
    "rubocop, swiftlint, ktlint, phpstan, phpcs, clang-tidy, lint-imports": Program("lint"),
    "actionlint, hadolint, yamllint, markdownlint, markdownlint-cli2, tflint": Program("lint"),
    "prettier, gofmt, gofumpt, goimports, shfmt, clang-format": Program("lint"),
    "black, isort, rustfmt, patch": Program("formatter"),
    # Build tools and task runners
    "npm, pnpm, yarn, bun": Program(
        "task runner", MAIN, verbs=1, options=_NPM, test_paths_from=1, family="npm"
    ),
    "cargo": _runner("--manifest-path --config -Z", test_paths_from=1),
    "go": _runner("-C"),
    "make, gmake": _runner("-C -f --directory --file -I"),
    "just, task, mise": _runner("-f --justfile -d --dir -t --taskfile -C --cd -E --env -j"),
    "mvn, mvnw": _runner("-f -pl -P -s -T -rf --projects --file"),
    "gradle, gradlew": _runner("-p -x --tests --project-dir"),
    "turbo, nx, lerna, moon": _runner("--filter -F -p --projects --scope"),
    "cmake": Program("task runner", MAIN),
    "dotnet, bazel, bazelisk": _runner(),
    "swift, mix, deno, zig, sbt, stack, cabal, dune, meson, dart, flutter": _runner(rank=ORDINARY),
    "rake, rails, composer, poe, invoke, pixi, hatch, pdm": _runner("-e", ORDINARY),
    "vite, next, nuxt, astro, ng, playwright, cypress, mkdocs": _runner(rank=ORDINARY),
    # Others
    "python, python3, node, ruby, perl, php, tsx, ts-node": Program("interpreter"),
    "git": Program(verbs=1, options="-C -c --git-dir --work-tree"),
    "gh, glab, aws": Program(verbs=2, options="-R --repo --profile --region"),
    "docker, podman, docker-compose": Program(verbs=1, options=_DOCKER, family="docker"),
    "kubectl, helm": Program(verbs=1, options="-n --namespace --context --kubeconfig"),
    "pip, pip3, uv, poetry, pipenv, pipx, conda": Program(verbs=1, options=_UV),
    "gem, bundle, brew, apt, apt-get, dnf, apk, rustup, nvm": Program(verbs=1),
    "corepack, systemctl": Program(verbs=1),
    "terraform, prisma, alembic, jj, hg, svn, direnv": Program(verbs=1),
    "tmux": Program(verbs=1, options="-L -S -f"),
    "curl, wget": Program(shows=True),
    "rm, rmdir, unlink, kill, pkill, killall": Program(rank=CHORE, tidies=True, deletes=True),
    "mv, shred, truncate, dd, rimraf, trash, dropdb, fuser, rsync": Program(deletes=True),
    # Wrappers
    "env": Program("reader", wraps="-u --unset -C --chdir"),
    "command": Program("reader", answers=True, wraps=""),
    "sudo": Program(wraps="-u -g -C -h -p"),
    "doas": Program(wraps="-u"),
    "time": Program(wraps="-f -o"),
    "nice": Program(wraps="-n"),
    "exec": Program(wraps="-a"),
    "stdbuf": Program(wraps="-i -o -e"),
    "timeout, gtimeout": Program(wraps="-k -s --kill-after --signal"),
    "xargs": Program("reader", wraps="-I -n -P -L -d -a"),
    "uvx, uv run": Program(wraps=_UV),
    "npx, npm exec": Program(wraps="-p --package"),
    "pipx run": Program(wraps="--spec"),
    "conda run": Program(wraps="-n --name -p --prefix"),
    "nohup, builtin, bunx, pnpm exec, pnpm dlx, yarn dlx, bundle exec": Program(wraps=""),
    "poetry run, pipenv run, pdm run, hatch run, bun x, yarn exec, cross-env": Program(wraps=""),
    "rtk, rtk proxy, rtk err, rtk test, rtk summary, xvfb-run, caffeinate": Program(wraps=""),
    "mise exec, mise x, op run, doppler run, dotenvx run": Program(wraps="--"),
    "harnez exec": Program(wraps="--timeout --ticket --session --host --call"),
}
_BY_NAME = {name: program for names, program in _TABLE.items() for name in names.split(", ")}
_BY_NAME[""] = Program("reader", SET_UP)  # A bare assignment, or a name that needs expanding.
_UNKNOWN = Program()


def program_named(name: str) -> Program:
    return _BY_NAME.get("python3" if name.startswith("python3.") else name, _UNKNOWN)
