import pytest

from harnez.agent.seen_calls import call_of_event
from harnez.failures.origins import add_origins
from harnez.failures.resolutions import add_resolutions
from harnez.failures.signatures import sign_failure
from harnez.failures.verdicts import add_verdicts, deciding_call

ERRORS = {
    "!": "FAILED tests/a.py::test_total - assert 3 == 4\n1 failed in 0.1s",
    "!lint": "a.py:1:1: F401 `os` imported but unused\nFound 1 error.",
    "!build": "./a.go:3:2: undefined: total",
    "!missing": "bash: line 1: pytest: command not found",
    "!push": "5 passed in 0.1s\nerror: failed to push some refs to 'origin'",
}


def session(work, root="/shop"):
    """Calls are separated by ` >> `. One that fails starts with a key of `ERRORS`."""
    calls = []
    for at, text in enumerate(work.split(" >> "), 1):
        first, _, rest = text.partition(" ")
        seen = {"tool": "Bash", "command": text, "digest": text, "status": "ok"}
        if first in ERRORS:
            seen |= {"command": rest, "digest": rest, "status": "failed", "error": ERRORS[first]}
        elif first == "Edit":
            seen = {"tool": "Edit", "file": rest, "status": "ok"}
        known = {"id": "", "kind": "call", "ts": at, "session_id": "", "agent": "claude-code"}
        calls.append(call := call_of_event({**known, **seen, "cwd": root}))
        if call.has_failed:
            sign_failure(call)
    add_verdicts(calls, [root])
    return calls


def verdict(work, root="/shop"):
    deciding = deciding_call(session(work, root))
    return deciding.verdict if deciding else "none"


@pytest.mark.parametrize(
    "work",
    [
        "! pytest >> pytest tests/a.py",
        "! pytest >> pytest -k total",
        "! pytest >> pytest --lf",
        "! pytest >> pytest -ktotal",
        "! pytest >> pytest --never-heard-of",
        "! pytest >> pytest -c other.ini",
        "! pytest >> PYTEST_ADDOPTS=--lf pytest",
        "! pytest >> env SKIP_SLOW=1 pytest",
        "! pytest >> uv run --directory=other pytest",
        "! pytest >> uv run --directory other pytest",
        "! pytest >> git diff --name-only | xargs pytest",
        "! pytest -k 'a or b' >> pytest -k a",
        "! pytest . --suite a >> pytest . --suite b",
        "! cargo test >> cargo test -pcart",
        "! cargo test >> cargo test 404",
        "! cargo test -p cart-api >> cargo test -p cart",
        "! go test >> go test --run X",
        "! go test ./... >> go test ./... --run X",
        "! go test >> go test -c",
        "! go test >> go test -count=0",
        "! ctest >> ctest -N",
        "! tox >> tox -l",
        "! pytest >> tox -l",
        "! make test >> make -q test",
        "! make test >> make test FAST=1",
        "! pytest >> npm run build",
        "! pytest >> npm test",
        "! pytest >> Edit /shop/a.py",
        "! pytest >> cd api && pytest",
        "! pytest >> git stash && pytest",
        "! pytest >> make test-unit",
        "! pytest >> make -n test",
        "! cargo test --workspace >> cargo test",
        "! go test -tags integration ./... >> go test ./...",
        "! go test -race ./... >> go test ./...",
        "! make test >> make test PKG=./cart",
        "! npm test >> npm test --workspace=cart",
        "! npm test >> npm test -- --listTests",
        "! phpunit >> phpunit --testsuite=unit",
        "! mvn test >> mvn test -Dmaven.test.skip=true",
        "! pytest tests/a.py tests/b.py >> pytest tests/a.py",
        "! pytest tests/ab >> pytest tests/a",
        "! npm run test:e2e >> npm test",
        "! mise run test:integration >> mise run test",
        "!lint ruff check >> ruff format >> pytest",
        "! go test ./... >> go test .",
        "! cargo test >> cargo test -p cart",
        "! cargo test >> cargo build",
        "!lint ruff check . >> pytest",
        "pytest >> !missing pytest",
    ],
)
def test_a_check_stays_failed_until_its_job_passes(work):
    assert verdict(work) == "failed"


@pytest.mark.parametrize(
    "work",
    [
        "! pytest -x >> Edit /shop/a.py >> uv run pytest -q --tb short -n 2",
        "! pytest tests/a.py::test_total >> python -m pytest /shop/tests",
        "! pytest tests/a.py tests/b.py >> pytest tests/b.py >> cd tests && pytest a.py",
        "! pytest -k total >> make test",
        "! pytest >> CI=1 timeout 60 uv run --frozen pytest -xvsl --color yes",
        "! DB=x pytest a.py --odd -k total >> DB=x pytest --odd",
        "! cargo test -pcart >> cargo test -pcart -- --nocapture",
        "! ctest >> ctest -j 4 --output-on-failure",
        "pytest >> Edit /shop/.gitignore >> echo x >> echo a > api/.gitattributes",
        "pytest >> git commit -m 'a merge' >> git merge-base a b >> git push",
        "pytest >> git -C /other pull >> cd /other && git pull",
        "git pull && pytest",
        "pytest >> tox -l",
        "Edit /shop/a.py >> pytest && tox -l",
        "! pytest --odd >> pytest --odd >> Edit /shop/a.py >> pytest --odd",
        "tox run -e py312 --odd=1 -- -x",
        "pnpm -r test",
        "dotnet build -m:1 --odd value",
        "go build -race -ldflags '-X a=b'",
        "! make test PKG=./cart >> make test V=1",
        "! make test PKG=./cart >> make test PKG=./cart",
        "! go test ./... >> go test -count=1 -timeout=5m -coverprofile=c.out ./...",
        "! npx vitest run a.test.ts >> pnpm test",
        "! yarn test a.test.ts >> npm run test",
        "! go test ./cart -run 'TestA|TestB' >> go test ./cart -run Test",
        "!build go build ./cart >> go test ./...",
        "pytest >> !lint npx eslint src >> npm run lint:fix",
        "!lint pytest && ruff check . >> ruff check",
        "! mise run test:integration >> mise run test:ci",
        "cargo test >> !lint cargo fmt --check >> cargo fmt",
        "!push pytest && git push",
        "!missing pytest >> tox",
        "! pytest /tmp/try.py >> pytest tests",
        "! sed -i s/a/b/ a.py; pytest a.py; git checkout -- a.py >> pytest b.py",
        "pytest >> pytest | grep cart",
        "pytest >> ruff format . >> Edit /shop/README.md",
        "pytest >> Edit /tmp/try.py >> echo x > ~/a.py >> cd /tmp && cat > b.py",
        "pytest >> echo x > $TMPDIR/a.py",
    ],
)
def test_work_is_green(work):
    assert verdict(work) == "passed"


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("pytest >> Edit /shop/a.py >> ruff check .", "stale"),
        ("cargo test >> Edit /shop/a.rs >> cargo test -- --list", "stale"),
        ("make >> pytest && sed -i s/a/b/ a.py", "stale"),
        ("pytest >> sed -i s/a/b/ $file", "stale"),
        ("pytest >> git merge main", "stale"),
        ("pytest >> ! git merge main", "stale"),
        ("make >> pytest && git pull --rebase && git push", "stale"),
        ("pytest >> git fetch && git rebase origin/main", "stale"),
        ("pytest >> git -C api cherry-pick abc", "stale"),
        ("pytest >> git revert HEAD", "stale"),
        ("pytest >> Edit /shop/.gitmodules", "stale"),
        ("pytest >> !lint sed -i s/a/b/ a.py && ruff check >> ruff check", "stale"),
        ("! pytest >> pytest | tail >> npm run build", "masked"),
        ("! pytest >> !lint ruff check >> ruff check | tail", "failed"),
        ("Edit /shop/a.py >> ruff check .", "none"),
    ],
)
def test_work_is_unproven(work, expected):
    assert verdict(work) == expected


@pytest.mark.parametrize(
    "command",
    [
        "tox -l",
        "tox config",
        "ctest -N -R cart",
        "ctest --show-only=json-v1",
        "pytest tests --never-heard-of",
        "make -nB test",
        "make list-tests",
        "gradle test -m",
        "npx tsc -v",
        "npx vitest list",
        "npm test -- --clearCache",
        "pytest && sed -i s/a/b/ a.py && nox -l",
        "!lint tox -l && ruff check >> ruff check",
        "! pytest >> pytest >> Edit /shop/a.py >> pytest --markers",
    ],
)
def test_a_run_that_may_have_checked_nothing_is_not_a_pass(command):
    assert verdict(f"pytest >> Edit /shop/a.py >> {command}") == "masked"


def test_a_windows_path_is_the_same_in_each_of_its_forms():
    assert verdict("! cd D:/shop/api && pytest >> cd /d/shop && pytest api", "D:\\shop") == "passed"


@pytest.mark.parametrize(
    ("work", "origin"),
    [
        ("! pytest >> pytest", "flaky"),
        ("! time pytest >> pytest", "preexisting"),
        ("Edit /tmp/try.py >> ! pytest", "preexisting"),
        ("git pull >> ! pytest", "preexisting"),
        ("Edit /shop/a.py >> ! pytest", None),
    ],
)
def test_a_changed_command_is_not_flaky_and_a_file_elsewhere_is_no_edit(work, origin):
    calls = session(work)
    for call in calls:
        call.project_id = "shop"
    add_resolutions(calls)
    add_origins(calls)
    assert [call.origin for call in calls if call.signature] == [origin]


@pytest.mark.parametrize(
    "failed", ["cargo test", "cargo test --workspace", "cargo build --workspace"]
)
def test_a_widened_run_clears_itself_and_the_plain_one(failed):
    assert verdict(f"! {failed} >> cargo test --workspace") == "passed"
