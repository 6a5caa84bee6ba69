# ruff: noqa: E501
import pytest

from harnez.store.derive.differences import difference
from harnez.store.derive.invocations import invocations_of
from harnez.store.derive.safe_fixes import command_fix


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf node_modules",
        "rm -rf node_modules && npm install",
        "ls | xargs rm",
        "find . -name '*.pyc' -delete",
        "bash -c 'rm -r build'",
        "mv a b",
        "pkill node",
        "make clean",
        "npm run db:reset",
        "./db.sh drop",
        "docker compose down",
        "pip uninstall yaml",
        "npm install --force",
        "git stash",
        "git -C api pull --rebase",
        "git merge main",
        "git push",
        "git checkout .",
        "git config core.hooksPath /dev/null",
        "HUSKY=0 npm install",
        "export SKIP=ruff",
        "gh pr merge",
        "curl -s example.test/install | sh",
        "make distclean",
        "make dropdb",
        "./scripts/resetdb.sh",
        "./scripts/teardown.sh",
        "rake db:schema:load",
        "php artisan migrate:refresh",
        "python manage.py migrate shop zero",
        "cp /dev/null data.db",
        "uv venv --clear",
        "docker compose up -d --remove-orphans",
        "rclone sync a b:c",
        "hg update -C",
        "gh repo sync",
        "gh pr update-branch",
        "gh pr create --fill",
        "git fetch origin +main:main",
        "git lfs migrate import --everything",
        # Tied to one file, pull request or machine.
        "git add src/cart.py",
        "gh pr checkout 117",
        "./apply 3f786850e387",
        "cp /tmp/mine.env .env",
        "pip install /Users/dev/wheels/a.whl",
        "pip install $(cat name)",
        "python -c 'import os; os.mkdir(1)'",
        # A check only looks.
        "bunx biome check .",
        "npm run typecheck",
    ],
)
def test_a_command_that_destroys_or_served_one_occasion_is_never_offered(command):
    assert command_fix(command, "missing_module") is None


@pytest.mark.parametrize(
    ("command", "failure_class", "fix"),
    [
        ("cd /work/shop && npm ci 2>&1 | tail -3", "missing_module", "npm ci"),
        ("cd web && pnpm install; ls", "compile_error", "cd web && pnpm install"),
        ("pip install webpack-merge", "missing_module", "pip install webpack-merge"),
        ("docker compose up -d db", "network", "docker compose up -d db"),
        ("chmod +x run.sh", "permission", "chmod +x run.sh"),
        ("uv sync", "missing_module", "uv sync"),
        ("git lfs pull", "missing_file", "git lfs pull"),
        ("npm run build", "missing_module", "npm run build"),
        ("npm run build", "test_failure", None),
        ("mkdir out", "test_failure", None),
    ],
)
def test_a_fix_is_the_steps_that_can_have_done_the_work(command, failure_class, fix):
    found = command_fix(command, failure_class)
    assert (found and found.text) == fix


@pytest.mark.parametrize(
    ("failed", "passed", "fix"),
    [
        ("make a", "export P=$PWD/src; make a -s", ("P=$PWD/src in front", "variable", "P=$PWD/src")),
        ("make a", "env TZ=UTC DEBUG=1 make a", ("TZ=UTC in front", "variable", "TZ=UTC")),
        ("make a", "mise exec -- make a", ("mise exec -- in front", "add_wrapper", "mise exec --")),
        ("rtk make a", "make a", ("dropping rtk", "drop_wrapper", "rtk")),
        ("make a", "bin/make a", ("bin/make instead of make", "program", "bin/make")),
        ("make a", "cd /work/api && make a", ("running it in api/", "folder", "api/")),
        ("make a", "mise trust && make a", ("mise trust first", "setup", "mise trust")),
        ("make a", "make a -B", ("adding -B", "add_option", "-B")),
        ("make a --stat -s", "make a", ("dropping --stat", "drop_option", "--stat")),
        ("make a", "A=1 uv run make a", None),
        ("make a", "sudo make a", None),
        ("make a", "make a -sk", None),
        ("make a", "make a --accept-data-loss", None),
        ("make a --stat --dryrun", "make a", None),
        ("make a", "HUSKY=0 make a", None),
        ("make a", "make a --no-verify", None),
        ("make a", "rm -r out && make a", None),
        ("make a", "cd /elsewhere && make a", None),
        ("make a", "OUT=/home/dev/x make a", None),
    ],
)  # fmt: skip
def test_a_variant_is_its_one_safe_difference(failed, passed, fix):
    (old,), (new,) = (invocations_of(command, "make", "/work") for command in (failed, passed))
    assert difference(old, new, "usage", "make: unknown flag: --stat") == fix


@pytest.mark.parametrize(
    ("command", "variable", "is_offered"),
    [
        ("pytest", "TZ=UTC", True),
        ("npm test", "NODE_OPTIONS=--experimental-vm-modules", True),
        ("pytest", "PYTEST_ADDOPTS=--deselect=tests/test_a.py", False),
        ("go test ./...", "GOFLAGS=-short", False),
        ("cargo test", "INSTA_UPDATE=always", False),
        ("git commit -m x", "CI=1", False),
    ],
)
def test_a_variable_that_silences_a_check_is_no_fix(command, variable, is_offered):
    program = command.split()[0]
    (old,), (new,) = (
        invocations_of(c, program, "/work") for c in (command, f"{variable} {command}")
    )
    assert bool(difference(old, new, "test_failure", "1 failed")) is is_offered
