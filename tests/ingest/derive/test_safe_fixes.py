# ruff: noqa: E501
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.failures.differences import command_fix, difference
from harnez.failures.invocations import invocations_of
from harnez.shell.steps import main_step, steps_of

SET_UP = [
    *("npm ci", "yarn", "pnpm add -D @types/node@20", "uv sync --extra dev", "go mod tidy"),
    *("pip install webpack-merge", ".venv/bin/python -m pip install -q -r requirements.txt"),
    *("pip install -e '.[dev]'", "git lfs pull", "npx prisma generate", "npm run gen:proto"),
    *("pnpm --filter web build", "make -C api generate", "go generate ./...", "cargo fmt --all"),
    *("cd web && pnpm install", "HTO=5m PYTHONPATH=src make build", "source .venv/bin/activate"),
]
PHRASE = "abandon ability able about above absent absorb abstract absurd abuse access accident"


@pytest.mark.parametrize("command", SET_UP)
def test_a_known_set_up_task_is_a_fix(command):
    assert command_fix(command, "missing_module").text == command


@pytest.mark.parametrize(
    "command",
    [
        *("make erase-db", "make clean build", "make install", "npm run gen:keys", "just format-disk"),
        *("./scripts/setup.sh", "rails db:setup", "docker compose up -d db", "cp sample .env"),
        *("rm -rf node_modules && npm install", "bash -c 'npm ci'", "curl -s example.test/i | sh"),
        *("mise trust", "git stash", "git config core.hooksPath /dev/null", "make build STAGE=prod"),
        *("npm install --force", "npm install -g x", "uv pip install --system x", "sudo npm ci"),
        *("HUSKY=0 npm install", "export SKIP=ruff; npm ci", f"SEED='{PHRASE}' npm run build"),
        *("pip install -i https://example.test x", "npm install someone/repo", "npm run build -- x"),
        *("pip install /Users/dev/a.whl", "pip install $(cat name)", "cd ../other && npm ci"),
        *("pip install -r ../../a.txt", "/tmp/x/npm ci", "op run -- npm ci", "npm ci || true"),
        *("/usr/bin/python3 -m pip install x", "make -C prod"),
        # A check only looks.
        *("bunx biome check .", "npm run typecheck"),
    ],
)  # fmt: skip
def test_any_other_command_is_no_fix(command):
    assert command_fix(command, "missing_module") is None


@given(
    st.sampled_from(SET_UP),
    st.sampled_from(["{c} --{w}", "{w}=x {c}", "{w} {c}", "{c} && {w}", "{w}; {c}", "{c} $({w})"]),
    st.from_regex(r"zq[a-z]{1,10}", fullmatch=True),
)
def test_an_unknown_option_variable_or_program_is_never_passed_on(command, form, word):
    fix = command_fix(form.format(c=command, w=word), "missing_module")
    assert fix is None or word not in fix.text


def test_a_fix_is_the_steps_that_can_have_done_the_work():
    assert command_fix("cd /work/shop && npm ci 2>&1 | tail -3; ls", "other").text == "npm ci"
    assert command_fix("npm run build", "test_failure") is None


def fix_of(failed, passed, failure_class, error=""):
    old, new = (
        invocations_of(command, main_step(steps_of(command).own).name, "/work")[-1]
        for command in (failed, passed)
    )
    fix = difference(old, new, failure_class, f"x: {error}")
    return fix and fix.text


@pytest.mark.parametrize(
    ("failed", "passed", "fix"),
    [
        ("pytest", "export PYTHONPATH=$PWD/src; pytest -q", "PYTHONPATH=$PWD/src in front"),
        ("go vet", "env GOCACHE=/tmp/go DEBUG=1 go vet", "GOCACHE=/tmp/go in front"),
        ("go vet", 'PATH="$HOME/go/bin:$PATH" go vet', 'PATH="$HOME/go/bin:$PATH" in front'),
        ("go vet", "PATH=/tmp/x:$PATH go vet", "a value for PATH"),
        ("./app", "STAGE=prod ./app", "a value for STAGE"),
        ("./app", "DB_PATH=data/prod.db ./app", "a value for DB_PATH"),
        ("./app", f"PYTHONPATH=src WORDS='{PHRASE}' ./app", "a value for PYTHONPATH WORDS"),
        ("./app", "PIP_BREAK_SYSTEM_PACKAGES=1 ./app", None),
        ("git commit -m x", "SKIP=ruff git commit -m x", None),
        ("make a", "mise exec -- make a", "mise exec -- in front"),
        ("python -m pytest", "uv run pytest", "uv run instead of python -m"),
        ("python -m pytest", ".venv/bin/pytest", ".venv/bin/pytest instead of python -m pytest"),
        ("python a.py", "python3 a.py", "python3 instead of python"),
        ("app", "target/debug/app", "target/debug/app instead of app"),
        ("dev/ship.sh", "prod/ship.sh", None),
        ("./ship-a.sh", "./ship-b.sh", None),
        ("make a", "sudo make a", None),
        ("make a", "doppler run -c prod -- make a", None),
        ("make a", "uv run --env-file prod.env make a", None),
        ("timeout 5 make a", "make a", "dropping timeout"),
        ("cross-env WORD=private make a", "make a", "dropping cross-env"),
        ("wrap npm run erase", "npm run erase", "dropping wrap"),
        ("pytest", "cd /work/api && pytest", "running it in api/"),
        ("pytest", "cd /elsewhere && pytest", None),
        ("terraform apply", "cd prod && terraform apply", None),
        ("go vet", "go mod tidy && go vet", "go mod tidy first"),
        ("go vet", "make erase-db && go vet", None),
        ("uv pip install x", "uv pip install --system x", None),
        ("git show --stat=private -s", "git show", "dropping --stat"),
        ("pytest --stat", "pytest --stats", "--stats instead of --stat"),
        ("pytest --stat", "pytest --snapshot-update", "dropping --stat"),
        ("./migrate --stat", "./migrate", None),
        ("npm run lint", "npm run link", None),
        ("./app", "WORDS=$(echo one two=three) ./app", "a value for WORDS"),
        ("git push", "/usr/bin/git push", None),
        ("git push", "PATH=/usr/bin git push", None),
        ("npm run type-check", "npm run typecheck", "typecheck instead of type-check"),
        ("make deploy-prd", "make deploy-prod", None),
        ("make a", "A=b uv run make a", None),
    ],
)  # fmt: skip
def test_a_variant_is_its_one_allowed_difference(failed, passed, fix):
    assert fix_of(failed, passed, "usage", "unknown flag: --stat") == fix


@pytest.mark.parametrize("failed", ["firejail ./app", "echo ./app", "timeout 5 ./app"])
def test_a_wrapper_that_was_not_refused_is_not_to_be_dropped(failed):
    assert fix_of(failed, "./app", "permission") is None


def test_a_variable_that_gets_past_a_linter_is_not_named():
    assert fix_of("pre-commit run", "SKIP=ruff pre-commit run", "lint") is None
