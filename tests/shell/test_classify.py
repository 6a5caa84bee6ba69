import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.shell.answers import is_answer
from harnez.shell.classify import classify
from harnez.shell.parse import MAX_CHARS, MAX_SYNTAX_CHARS, shorten


@pytest.mark.parametrize(
    ("command", "task"),
    [
        ("cd x && FOO=1 uv run pytest tests/a.py | tail", "pytest"),
        ("uv run --with rich python -m pytest -q", "pytest"),
        ("sudo -u me timeout -k 1 30 /usr/bin/git status", "git status"),
        ("source .venv/bin/activate; echo go; mypy .", "mypy"),
        ("git add . && npm test", "npm test"),
        ("bash -lc 'cd x; cargo +nightly build'", "cargo build"),
        ("harnez exec --timeout 5 -- HTO=1 make", "make"),
        ("rtk cargo test", "cargo test"),
        ("mise exec go@1.22 -- go test ./... -run TestCart", "go test"),
        ("mise run fmt && mise run test:ci && mise run lint", "mise run test:ci"),
        ("pnpm --filter web run build", "pnpm run build"),
        ("make -C api -j 4 lint V=1", "make lint"),
        ("./gradlew clean :app:test", "gradlew clean :app:test"),
        ("git -C /work push origin secret-branch", "git push"),
        ("git status && git add . && git commit -m x && git log", "git commit"),
        ("gh pr view 123", "gh pr view"),
        ("gh api graphql -f query=x", "gh api"),
        ("docker compose -f a.yml up db", "docker compose up"),
        ("npx biome@2 check src", "biome check"),
        ("ruff src", "ruff"),
        ("bun scripts/release.ts", "bun"),
        ("make build/3f786850.o", "make"),
        ("just deploy-4711", "just"),
        ("vault-login hunter", "vault-login"),
        ("cat > a.py <<E\nx\nE\npython a.py", "python"),
        ("rm -rf out && ./report --all", "report"),
        ("ls out; rm out/a", "rm"),
        ("echo $(date)", "echo"),
        ("cd x", "cd"),
    ],
)
def test_the_task_is_the_program_that_does_the_work_with_the_words_that_choose_it(command, task):
    facts = classify(command)
    assert (facts.program, facts.task) == (task.split()[0], task)


@pytest.mark.parametrize("command", ["$TOOL run", ""])
def test_a_program_that_only_the_shell_knows_has_no_name(command):
    assert (classify(command).program, classify(command).task) == (None, None)


@pytest.mark.parametrize(
    ("command", "effect", "is_check", "kind"),
    [
        ("cd api && uv run pytest -q 2>&1 | tail", None, True, "test"),
        ("pytest 2>&1 | tee out.txt", None, True, "test"),
        ("bash -c 'cargo test'", None, True, "test"),
        ("npm run test:unit", None, True, "test"),
        ("mise run test", None, True, "test"),
        ("task e2e", None, True, "test"),
        ("pnpm vitest run", None, True, "test"),
        ("./scripts/run_tests.sh", None, True, "test"),
        ("python manage.py test", None, True, "test"),
        ("make -j 4", "other", True, "build"),
        ("npm ci && npm run build", "other", True, "build"),
        ("bun run typecheck", None, True, "build"),
        ("turbo run lint", None, False, "lint"),
        ("bunx biome check a.ts", None, False, "lint"),
        ("ruff format --check .", None, False, "lint"),
        ("gofmt -l .", None, False, "lint"),
        ("npm ci", "other", False, None),
        ("make clean", "other", False, None),
        ("make test-db-up", "other", False, None),
        ("pytest --version", None, False, None),
        ("git -C api status; cat a 2>/dev/null; git branch -a; cat < a", None, False, None),
        ("git config user.name me", "other", False, None),
        ("sed -n /i/p f | tee /dev/stderr", None, False, None),
        ("cat > a.py <<E\nx\nE", "edit", False, None),
        ("sed -Ei s/a/b/ f", "edit", False, None),
        ("perl -0pi -e s/a/b/ f", "edit", False, None),
        ("grep -l a * | xargs sed -i.bak s/a/b/", "edit", False, None),
        ("echo x | tee -a f", "edit", False, None),
        ("find . -name '*.o' -delete", "edit", False, None),
        ("rm src/a.py", "edit", False, None),
        ("cp /tmp/a.py src/a.py", "edit", False, None),
        ("cp src/a.py /tmp/a.py", "other", False, None),
        ("pytest; rm -rf .cache /tmp/try.py", "other", True, "test"),
        ("git restore .", "edit", False, None),
        ("git restore --staged a", "other", False, None),
        ("git checkout -- a", "edit", False, None),
        ("git checkout main", "other", False, None),
        ("git stash && pytest && git stash pop", "edit", False, "test"),
        ("mise run fmt", "edit", False, None),
        ("eslint --fix .", "edit", False, "lint"),
        ("sed -i s/a/b/ f && pytest", "edit", True, "test"),
        ("pytest && ruff format .", "edit", False, "test"),
    ],
)
def test_a_command_is_known_to_look_check_or_edit(command, effect, is_check, kind):
    facts = classify(command)
    assert (facts.effect, facts.is_check, facts.check_kind) == (effect, is_check, kind)


@pytest.mark.parametrize(
    ("command", "is_masked"),
    [
        ("pytest | tail", True),
        ("cd x && pytest 2>&1 | tail -5", True),
        ("pytest; echo done", True),
        ("pytest\necho done", True),
        ("pytest || true", True),
        ("pytest && echo ok || echo bad", True),
        ("pytest || echo bad; exit 0", True),
        ("bash -c 'pytest | tail'", True),
        ("bash -c pytest | tail", True),
        ("ruff check . | tail && mypy && pytest", True),
        ("npm install; npm test", True),
        ("for x in a b; do pytest $x; done", True),
        ("if pytest; then echo ok; fi", True),
        ("out=$(pytest); echo $out", True),
        ("set -e; set +e; pytest; echo done", True),
        ("set -e; pytest && echo ok; echo done", True),
        ("set -o pipefail; set +o pipefail; pytest | tail", True),
        ("pytest", False),
        ("pytest;", False),
        ("pytest && echo ok | cat", False),
        ("cat input | pytest", False),
        ("git status | head; rm -f x; pytest", False),
        ("make && for x in a; do echo $x; done", False),
        ("set -o pipefail; pytest | tail", False),
        ("set -e; pytest; echo done", False),
        ("pytest || exit 1", False),
        ("pytest || { echo bad; exit 1; }", False),
        ("pytest; code=$?; echo done; exit $code", False),
        ("pytest | tail; exit ${PIPESTATUS[0]}", False),
        ("pytest $(ls | head -1)", False),
    ],
)
def test_a_status_is_masked_when_the_shell_drops_it(command, is_masked):
    facts = classify(command)
    assert facts.exit_masked is is_masked
    assert is_masked or facts.masked_steps is None


def test_where_errexit_does_not_work_only_a_shell_of_its_own_obeys_it():
    assert classify("set -e; pytest; echo done", errexit_works=False).exit_masked
    assert not classify("bash -ec 'pytest; echo done'", errexit_works=False).exit_masked
    assert not classify("set -eo pipefail; pytest | tail", errexit_works=False).exit_masked


@pytest.mark.parametrize(
    ("command", "exit_code", "error", "is_benign"),
    [
        ("grep x file 2>/dev/null", 1, "", True),
        ("cat file | grep x", 1, "", True),
        ("cd x; diff a b", 1, "< a", True),
        ("[ -f x ]", 1, "", True),
        ("git diff --quiet", 1, "", True),
        ("bash -c 'git diff --quiet'", 1, "", True),
        ("command -v rg", 1, "", True),
        ("git config --get core.pager", 1, "", True),
        ("git merge-base --is-ancestor a b && echo yes", 1, "", True),
        ("git symbolic-ref -q HEAD", 1, "", True),
        ("git cat-file -e 3f786850", 1, "", True),
        ("ps -p 4711", 1, "PID TTY", True),
        ("ps --sort x", 1, "ps: illegal option", False),
        ("npm ls eslint", 1, "(empty)", True),
        ("git status && rg x", 1, "On branch main", True),
        ("test -f x && cat x", 1, "", True),
        ("test -f x && make", 1, "", True),
        ("cd x && rg y", 1, "", True),
        ("ls src missing 2>/dev/null", 2, "a.ts", True),
        ("gh pr checks 7", 8, "build\tpending\t0\turl\nlint\tpass\t9s\turl", True),
        ("git push && gh pr checks", 1, "build\tfail\t9s\turl", True),
        ("gh run view 7 --log", 1, "run 7 is still in progress", True),
        ("gh run watch 7 --exit-status", 1, "X build in 9s", True),
        ("systemctl is-active shop", 3, "inactive", True),
        ("cat a && rg b", 1, "the text of a", True),
        ("cd x && rg y", 1, "/home/dev/.zshrc:4: command not found: nvm", True),
        ("for f in a b; do echo $f; grep x $f; done", 1, "a\nb", True),
        ("ls a && ls b 2>/dev/null", 2, "a.txt", True),
        ("for f in a b; do grep x $f || exit 1; done", 1, "a", False),
        ("for f in a b; do ./run $f | grep x; done; $NEXT", 1, "a", False),
        ("cat a && rg b", 1, "cat: a: No such file or directory", False),
        ("gh pr checks 7", 1, "build\tpending\t0\turl\nconnection reset by peer", False),
        ("gh pr checks 7", 4, "To get started, please run: gh auth login", False),
        ("gh run watch 7 --exit-status", 1, "failed to get run: HTTP 404", False),
        ("go test && gh pr checks", 1, "FAIL\tshop\t0.1s", False),
        ("./deploy", 1, "the release is pending", False),
        ("test -f x && make", 1, "make: *** Error 1", False),
        ("test -f x && make >/dev/null 2>&1", 1, "", False),
        ("cd x && rg y", 1, "cd: x: No such file or directory", False),
        ("make && grep x file", 1, "error", False),
        ("make && ls a 2>/dev/null", 2, "", False),
        ("ls missing", 2, "ls: cannot access", False),
        ("grep x missing", 2, "grep: missing: No such file or directory", False),
        ("grep x < file", 1, "", False),
        ("set -o pipefail; make | grep x", 1, "", False),
        ("git config user.name me", 1, "", False),
        ("git diff", 1, "", False),
        ("grep x file | make", 1, "", False),
    ],
)
def test_a_failure_is_an_answer_only_where_there_is_no_doubt(command, exit_code, error, is_benign):
    assert is_answer(classify(command), exit_code, error, command) is is_benign


def test_only_a_call_that_does_nothing_else_only_rates():
    assert classify("cd x && /opt/bin/harnez rate Bash 1 'no; make'").only_rates
    assert not classify("harnez rate --ok && make").only_rates
    assert not classify("echo harnez rate").only_rates


def test_what_to_look_for_holds_no_text_of_the_command_but_its_programs():
    masked = classify("KEY=walrus pytest walrus.py -k walrus | grep walrus >walrus").masked_steps
    assert masked["programs"] == ["pytest", "grep"]
    assert "walrus" not in json.dumps(masked)


def test_a_long_command_keeps_the_steps_around_its_heredoc():
    body = "print((1) | (2));\n" * 20_000
    facts = classify(f"cat > a.py <<'E'\n{body}E\npytest | tail -5\ncat > b.py <<E\n{body}E")
    assert (facts.task, facts.masked_steps["tail"], facts.effect) == ("pytest", 5, "edit")


@pytest.mark.parametrize("unit", ["a|", "cat | ", ")", "a=(", "<<a\n", "a ", "a;"])
def test_the_parser_gets_a_bounded_text_however_long_the_command(unit):
    text, is_whole = shorten(unit * 60_000)
    assert len(text) <= MAX_CHARS + 1
    assert sum(map(text.count, "|();\n")) <= MAX_SYNTAX_CHARS
    assert not is_whole


def test_both_ends_of_a_huge_pipeline_count():
    facts = classify("pytest" + " | cat" * 20_000 + " && sed -i s/a/b/ f")
    assert (facts.program, facts.exit_masked, facts.effect) == ("pytest", True, "edit")


PIECES = [
    *("pytest", "git", "make", "npm run", "bash -c", "tail -n", "grep", "set -e", "exit", "find"),
    *("-exec", "mise x", "if", "then", "fi", "do", "done", "!", "|", "||", "&&", ";", "&", "\n"),
    *("'", '"', "$(", ")", "$?", ">", "2>&1", "<<E", "--", "::", "\ud800", "²"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
def test_any_text_gives_facts_that_can_be_stored(command):
    facts = classify(command)
    assert json.loads(json.dumps(vars(facts))) == vars(facts)
    assert (facts.task or "").startswith(facts.program or "")
