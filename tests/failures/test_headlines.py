# ruff: noqa: E501
import pytest

from bench.failure_corpus import excerpt
from harnez.calls.observation import with_first_failure
from harnez.failures.signatures import FailedCall, sign

COLLECTING = "____ ERROR collecting test_a.py ____\n/lib/_hooks.py:512: in __call__\n    return self._exec()\n"
BIOME = "a.ts:1:1 lint/style/useConst  FIXABLE  ━━━\n\n  \u00d7 This let is never assigned again.\n"
START_UP = "/home/dev/.claude/shell-snapshots/snapshot-bash-1.sh: line 40: alias: --: not found"

# fmt: off
FAULTS = [
    ("npm test", "> vitest run\n\nsh: 1: vitest: not found", "vitest: command not found", "missing_program"),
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
    ("python manage.py check", "CheckError: found some issues:\nERRORS:\ncart.Item: needs a key", "python: CheckError: found some issues: cart.Item: needs a key", "runtime_error"),
    ("shop export --as pdf", "Unknown format: pdf\nFormats:\n  csv\n  json\n  xml", "shop: Unknown format: pdf", "not_found"),
    ("rake ship", "rake aborted!\nDon't know how to build task 'ship'\n(See full trace with --trace)", "rake: Don't know how to build task 'ship'", "usage"),
    ("make ship", "Shipping\nthe tag must be signed\nmake: *** [Makefile:3: ship] Error 2", "make: the tag must be signed", "usage"),
    ("make ship", "Packing\nShipping\nmake: *** [Makefile:3: ship] Error 2", "make: target ship failed", "other"),
    ("./ship", "a\nb\nc\nthe link to the cart is broken\n1 check failed", "ship: the link to the cart is broken", "test_failure"),
    ("mvn test", "[ERROR] Failed to execute goal a:b:1:c (d) on project shop: Could not resolve dependencies", "mvn: Could not resolve dependencies", "dependency"),
    ("mvn test", "[ERROR] Re-run Maven using the -X switch\n[ERROR]\n[ERROR] For more information about the errors, read:", "mvn test: failed", "test_failure"),
    ("npm run build", "    at error (file:///a/b.js:3:4)\n    at load (file:///a/b.js:9:1)", "npm run build: failed", "compile_error"),
    ("webpack", "ERROR in ./a.js 1:0\nUnexpected sign\nwebpack 5.1.0 compiled with 1 error in 9 ms", "webpack: Unexpected sign", "compile_error"),
    ("turbo run ship", "  x Missing tasks\n  `->   x Could not find task `ship`", "turbo: Could not find task `ship`", "not_found"),
    ("mise run lint", "2 issues:\n* noctx: 2\nERROR task failed", "mise: findings of noctx", "lint"),
    ("biome check", "Checked 9 files in 3ms. No fixes applied.\nFound 1 error.", "biome check: failed", "lint"),
    ("go test ./...", "Usage:\n  shop [flags]\nFAIL\nFAIL\tshop/cart\t0.2s", "go test: failed", "test_failure"),
    ("python -m doctest a.py", 'File "a.py", line 3, in a.total\nFailed example:\n    total()', "doctest: FAILED a.total", "test_failure"),
    ("git log | grep -P x", "grep: invalid option -- P", "grep: invalid option -- P", "usage"),
    ("cargo run", "Error: PriceError { kind: Negative }", "cargo: Error: PriceError { kind: Negative }", "runtime_error"),
    ("git commit", "tidy.........Failed\n- hook id: tidy\n- files were modified by this hook", "hook tidy: files were modified by this hook", "lint"),
    ("./shop", "==41==ERROR: AddressSanitizer: stack-buffer-overflow on address 0x60\n#0 0x5 in main", "shop: AddressSanitizer: stack-buffer-overflow", "crash"),
    ("tox", "py: Exception running subprocess [Errno 2] No such file or directory: 'mkdocs'", "mkdocs: command not found", "missing_program"),
    ("cargo build", "error: could not compile `shop`\nwarning: build failed, waiting for other jobs", "cargo build: failed", "compile_error"),
    ("./tidy", "Oops\nTidy 9\nNo files matching it were found.\nCheck the pattern.", "tidy: No files matching it were found", "not_found"),
    ("pytest -q && black --check src", "4 passed in 0.3s\nwould reformat src/cart.py", "black: would reformat", "lint"),
    ("go test ./...", "--- FAIL: TestParseV2HeaderFromRemoteSource (0.00s)\nFAIL", "go: FAILED TestParseV2HeaderFromRemoteSource", "test_failure"),
    ("gh pr view --json x", f'{START_UP}\nUnknown JSON field: "x"\nFields:\n  a\n  b', 'gh: Unknown JSON field: "x"', "usage"),
    ("git fetch", START_UP, "git fetch: exit 1", "other"),
    ("bash -n ~/.bashrc", "/home/dev/.bashrc: line 3: syntax error near `fi'", "bash: syntax error near `fi'", "syntax_error"),
    ("rg -n usage src old", "rg: old: No such file or directory\nsrc/a.rs:3:usage: Error: x", "No such file or directory: <path>", "missing_file"),
    ("git commit -m x", "The subject is too short", "git commit hook: The subject is too short", "refused"),
    ("git commit -m x && ./ship", "[main 3f78685] x\nnobody is on call", "ship: nobody is on call", "other"),
    ("cargo test a --lib", "error: no library targets found", "cargo: error: no library targets found (--lib)", "usage"),
    ("shellcheck a.sh", "zsh:1: command not found: shellcheck", "shellcheck: command not found", "missing_program"),
    ("dotnet build", "3 Warnung(en)\n1 Fehler\nZeit 00:00:02", "dotnet build: failed", "compile_error"),
    ("./smoke", "Mail disabled (MAIL_KEY not set)\n✗ the cart loads\n1 passed, 1 failed\nconnection closed", "smoke: FAILED the cart loads", "test_failure"),
    ("pnpm exec tsc && pnpm lint", "ELIFECYCLE Command failed with exit code 1.", "pnpm lint: failed", "lint"),
    ("mkdir out", "mkdir: out: File exists", "mkdir: <path>: File exists", "conflict"),
    ("dotnet build", "MSBUILD : error MSB1003: Specify a project or solution file.", "dotnet: error MSB1003: Specify a project or solution file", "compile_error"),
    # The set-up is at fault, though it is a test that fails.
    ("bun test", "error: Missing SHOP_DB_URL or SHOP_DB_HOST\n  at env (a.ts:9:1)\n 0 pass\n 1 fail", "bun: error: Missing SHOP_DB_URL or SHOP_DB_HOST", "environment"),
    ("pytest", "E   KeyError: 'SHOP_DB_URL'\nFAILED a.py::test_a", "pytest: KeyError: 'SHOP_DB_URL'", "environment"),
    ("go test ./...", "--- FAIL: TestA (0.0s)\n  a_test.go:9: SHOP_KEY must be set\nFAIL", "go: SHOP_KEY must be set", "environment"),
    ("go test ./...", "--- FAIL: TestA (0.0s)\n  a_test.go:9: dial: connection refused", "go: dial: connection refused", "network"),
    ("npm test", "# Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/a/dist/b.js' imported from /a/c.js\nnot ok 1 - c.js", "npm: Error [ERR_MODULE_NOT_FOUND]: Cannot find module dist/<path>", "missing_module"),
    ("npm run dev", "Shop requires Node.js 20.19+. Please upgrade.", "npm: Shop requires Node.js 20.19+. Please upgrade", "environment"),
    ("java -jar a.jar", "java.lang.UnsupportedClassVersionError: App", "java: java.lang.UnsupportedClassVersionError: App", "environment"),
    ("gradle test", "CartIT > initializationError FAILED\n    java.lang.IllegalStateException: Could not find a valid Docker environment\n1 test completed, 1 failed\nBUILD FAILED in 4s", "gradle: java.lang.IllegalStateException: Could not find a valid Docker environment", "environment"),
    ("gradle test", "CartIT > initializationError FAILED\n    shop.SeedException: the seed is from last year\nBUILD FAILED in 4s", "gradle: shop.SeedException: the seed is from last year", "runtime_error"),
    ("rspec", "An error occurred while loading ./spec/a_spec.rb.\nFailure/Error: maintain_test_schema!\n\nActiveRecord::PendingMigrationError:\n  Migrations are pending. To resolve this issue, run:\n  bin/rails db:migrate\n# ./spec/helper.rb:9\nNo examples found.\n0 examples, 0 failures, 1 error occurred outside of examples", "rspec: Migrations are pending. To resolve this issue, run", "environment"),
    ("mvn verify", "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal a:b:1:enforce (c) on project shop:\n[ERROR] Rule 0: a.RequireJavaVersion failed with message:\n[ERROR] Detected JDK version 11.0.2 is not in the allowed range [17,).\n[ERROR] -> [Help 1]", "mvn: [ERROR] Detected JDK version 11.0.2 is not in the allowed range [17,)", "environment"),
    ("mvn verify", "[WARNING] Rule 0: a.RequireProperty failed with message:\nChoose a region for this build\n[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal a:b:1:enforce (c) on project shop: Some Enforcer rules have failed.", "mvn: Choose a region for this build", "test_failure"),
    ("make ship", "Packing the files for the shop\nrun the seed script before you ship\nmake: *** [Makefile:3: ship] Error 1", "make: run the seed script before you ship", "other"),
    ("./specs", "spec/a.lua:3: module 'socketry' not found:\n1 spec, 1 failure", "specs: module 'socketry' not found", "missing_module"),
    # It is not, where a test has provoked the error, or the name is one of the code.
    ("bun test", "error: SHOP_KEY is not set\nerror: expect(received).toBe(expected)\n(fail) pays", "bun: FAILED pays", "test_failure"),
    ("pytest", "E   NameError: name 'MAX_ITEMS' is not defined\nFAILED a.py::test_a", "pytest: FAILED test_a", "test_failure"),
]
REFORMATTED = "lint....Passed\nruff format........Failed\n- hook id: ruff-format\n- files were modified by this hook"
SHARED = [
    ("zsh: == not found", "syntax_error", [("git diff; echo ===", "a.txt\n(eval):1: == not found", 1), ("ls; echo =====", "zsh:1: ==== not found", 1)]),
    ("zsh: unmatched '", "syntax_error", [("rg 'a", "zsh:1: unmatched '", 1), ("curl 'b", "(eval):3: unmatched '", 1)]),
    ("python: command not found", "missing_program", [("python a.py", "bash: line 1: python: command not found", 127), ("python -m pytest", "zsh:1: command not found: python", 127)]),
    ("hook ruff-format: files were modified by this hook", "lint", [("git commit -m a", REFORMATTED, 1), ("prek run -a", REFORMATTED, 1)]),
    ("cargo: error: unexpected argument '<arg>' found", "usage", [(f"cargo test a {name}", f"error: unexpected argument '{name}' found", 1) for name in ("tax", "cart::adds")]),
    ("refused: Blocked: sleep <n> followed by: <command>. Wait instead", "refused", [(f"sleep 40; {rest}", f"Blocked: sleep 40 followed by: {rest}. Wait instead.", None) for rest in ("tail a.log", "gh run list")]),
]
# fmt: on


@pytest.mark.parametrize(("command", "error", "text", "failure_class"), FAULTS)
def test_the_headline_names_the_fault(command, error, text, failure_class):
    assert sign(FailedCall("Bash", None, command, error, 1, False))[1:] == (text, failure_class)


def test_without_the_command_the_stored_task_tells_what_ran():
    call = FailedCall("Bash", "npm", None, "Found 2 errors.", 0, False, task="npm run lint")
    assert sign(call)[1:] == ("npm run lint: failed", "lint")


@pytest.mark.parametrize(("text", "failure_class", "calls"), SHARED)
def test_one_error_has_one_signature_whatever_meets_it(text, failure_class, calls):
    found = {sign(FailedCall("Bash", None, *call, False))[1:] for call in calls}
    assert found == {(text, failure_class)}


@pytest.mark.parametrize("tool", ["Write", "Edit"])
def test_a_guards_refusal_of_a_file_tool_keeps_its_words(tool):
    call = FailedCall(tool, None, None, "Style guard: tabs are not allowed.", None, False)
    assert sign(call)[1:] == ("refused: Style guard: tabs are not allowed", "refused")


def test_a_long_error_keeps_its_first_failing_test():
    log = "a line of the log\n" * 500
    error = with_first_failure(f"{log}--- FAIL: TestCart (0.0s)\n{log}FAIL")
    call = FailedCall("Bash", None, "go test ./...", excerpt(error), 1, False)
    assert sign(call).text == "go: FAILED TestCart"
