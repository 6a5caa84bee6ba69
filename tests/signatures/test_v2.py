# ruff: noqa: E501
import pytest

from bench.failure_corpus import load
from harnez.signatures import FailedCall, sign, signature_ids, v1

COLLECTING = "____ ERROR collecting test_a.py ____\n/lib/_hooks.py:512: in __call__\n    return self._exec()\n"
BIOME = "a.ts:1:1 lint/style/useConst  FIXABLE  ━━━\n\n  \u00d7 This let is never assigned again.\n"

# fmt: off
FAULTS = [
    ("npm test", "> vitest run\n\nsh: 1: vitest: not found", "npm: vitest: command not found", "missing_program"),
    ("golangci-lint run", "cart.go:9:2: Error is not checked (errcheck)\n1 issues:", "golangci-lint: Error is not checked (errcheck)", "lint"),
    ("mise run ci", "[lint:go] cart.go:9:2: func old is unused (unused)\n[lint:go] ERROR task failed", "mise: func old is unused (unused)", "lint"),
    ("make lint", "cart.go:9:2: undefined: total (typecheck)", "make: undefined: total (typecheck)", "compile_error"),
    ("bun run lint", f'{BIOME}error: script "lint" exited with code 1', "bun: useConst: This let is never assigned again", "lint"),
    ("turbo run test", "web:test: --- FAIL: TestCart (0.00s)\nweb:test: ERROR: command finished with error", "turbo: FAILED TestCart", "test_failure"),
    ("bun test", "error: expect(received).toBe(expected)\n(fail) cart > adds [1.47ms]\n 1 fail", "bun: FAILED cart > adds", "test_failure"),
    ("rtk cargo test", "test cart::total ... FAILED", "cargo: FAILED cart::total", "test_failure"),
    ("rtk bun test", "error: unrecognized subcommand 'bun'", "rtk: error: unrecognized subcommand 'bun'", "usage"),
    ("mise run lint", "[lint] $ ./lint\n[lint] ERROR task failed", "mise run lint: failed", "lint"),
    ("pytest", "1 failed, 3 passed in 0.12s", "pytest: failed", "test_failure"),
    ("pytest", f"{COLLECTING}E   Failed: no id for the case\n1 error in 0.1s", "pytest: Failed: no id for the case", "test_failure"),
    ("bun test", "error: provoked by a test\n 3 pass\n 1 fail", "bun test: failed", "test_failure"),
    ("bun run lint && bun test", '12 │ throw new Error()\nerror: script "lint" exited with code 1', "bun run lint: failed", "lint"),
    ("git fetch", "", "git fetch: exit 1", "other"),
    ("./login", "error: token 4711 is expired", "login: error: token <n> is expired", "permission"),
    ("./sync", "error: 3 rows had no owner", "sync: error: <n> row had no owner", "other"),
    ("gh api x", '{"message": "Not Found"}gh: Not Found (HTTP 404)', "gh: Not Found (HTTP 404)", "network"),
    ("tmux attach -t a", "can't find session: a", "tmux: can't find session: a", "not_found"),
    ("git stash && make", "fatal: not a git repository", "git: fatal: not a git repository", "version_control"),
    ("rm build/*.o", "(eval):1: no matches found: build/*.o", "zsh: no matches found: <glob>", "usage"),
    ("grep -r --include=*.go x", "zsh:1: no matches found: --include=*.go", "zsh: no matches found: <glob>", "usage"),
    ("make", "failed in sandbox MacosSeatbelt with execution error: mkdir: out: Operation not permitted", "sandbox: denied an operation", "permission"),
    ("npm ci", "Connection blocked by network allowlist", "sandbox: denied network access", "permission"),
    ("cd api && make", "(eval):cd:1: no such file or directory: api", "cd: no such directory: <path>", "missing_file"),
    ("sed -n 1p a", "sed: can't read a: No such file or directory", "No such file or directory: <path>", "missing_file"),
    ("rg x a b", "rg: a: No such file or directory (os error 2)\n" + "b:1:x\n" * 20, "No such file or directory: <path>", "missing_file"),
    ("python a.py", "FileNotFoundError: [Errno 2] No such file or directory: 'a'", "python: FileNotFoundError: [Errno <n>] No such file or directory: <path>", "missing_file"),
]
# fmt: on


@pytest.mark.parametrize(("command", "error", "text", "failure_class"), FAULTS)
def test_the_headline_names_the_fault(command, error, text, failure_class):
    assert sign(FailedCall("Bash", None, command, error, 1, False))[1:] == (text, failure_class)


def test_without_the_command_the_stored_task_tells_what_ran():
    call = FailedCall("Bash", "npm", None, "Found 2 errors.", 0, False, task="npm run lint")
    assert sign(call)[1:] == ("npm run lint: failed", "lint")


def test_only_the_faults_that_version_1_named_badly_have_a_new_id():
    changed = set()
    for row in (*load("tuning"), *load("held_out")):
        call = FailedCall("Bash", row["program"], None, row["error"], row["exit_code"], False)
        assert v1.sign(call).id in signature_ids(call)
        if sign(call).id != v1.sign(call).id and sign(call).failure_class != "missing_file":
            changed.add(row["fault"])
    assert changed == {"npm no program", "shebang", "xargs", "zsh glob"}
