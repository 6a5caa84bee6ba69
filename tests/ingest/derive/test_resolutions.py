from tests.reports.sessions import BAD_TOTAL, NO_YAML, Agent, query

NO_PYTHON = "bash: python: command not found"
NO_UPSTREAM = "fatal: The current branch topic has no upstream branch."
NO_SCRIPT = 'npm error Missing script: "x"'
NO_BUN = "error: unrecognized subcommand 'bun'"
SCRIPT = "python - <<E\n%s\na = 1\nb = 2\nprint(a + b)\nE"
INSTALL = "pip install pyyaml"
EDIT = object()
UNRESOLVED = (None, None)

# What failed, its error, what was done next, and the verdict.
STORIES = [
    ("pytest", NO_YAML, [INSTALL, "pytest"], ("command", INSTALL)),
    ("pytest", NO_YAML, ["git status", "pip list", INSTALL, "pytest -q"], ("command", INSTALL)),
    ("pytest", NO_YAML, ["mkdir out", INSTALL, "pytest"], ("command", INSTALL)),
    ("pytest", NO_YAML, [f"{INSTALL} | tail", "pytest"], ("command", INSTALL)),
    ("pytest", NO_YAML, ["uv run pytest"], ("variant", "uv run in front")),
    ("pytest", NO_YAML, ["cd api && pytest"], ("variant", "running it in api/")),
    ("pytest", BAD_TOTAL, ["TZ=UTC pytest"], ("variant", "a value for TZ")),
    ("python a.py", NO_PYTHON, ["python3 a.py"], ("variant", "python3 instead of python")),
    ("git push", NO_UPSTREAM, ["git push -u origin x"], ("variant", None)),
    ("npm run biuld", NO_SCRIPT, ["npm run build"], ("variant", "build instead of biuld")),
    ("wrap bun run test", NO_BUN, ["bun run test"], ("variant", "bun run test")),
    ("wrap bun test a.ts", NO_BUN, ["bun test a.ts"], ("variant", "dropping wrap")),
    ("git commit -m x", NO_YAML, ["rm -rf tmp/", "git commit -m x"], ("unclear", None)),
    ("make", BAD_TOTAL, [EDIT, "bunx biome check a.ts", "make"], ("edit", None)),
    ("make test", BAD_TOTAL, [EDIT, "make test && make lint"], ("edit", None)),
    (SCRIPT % "import yaml", NO_YAML, [SCRIPT % "import json"], ("edit", None)),
    (SCRIPT % "import yaml", NO_YAML, ["python - <<E\nprint(1)\nE"], UNRESOLVED),
    ('python -c "import $A"', NO_YAML, ['python -c "print($B)"'], UNRESOLVED),
    ("pytest", BAD_TOTAL, ["git stash && pytest"], UNRESOLVED),
    ("pytest", BAD_TOTAL, [EDIT, "pytest"], ("edit", None)),
    ("pytest", BAD_TOTAL, ["sed -i s/3/4/ cart.py", "pytest"], ("edit", None)),
    ("pytest", BAD_TOTAL, ["sed -i s/3/4/ cart.py && pytest"], ("edit", None)),
    ("pytest tests/a.py::b", BAD_TOTAL, [EDIT, "pytest tests"], ("edit", None)),
    ("pytest", BAD_TOTAL, ["pytest"], ("retry", None)),
    ("pytest", BAD_TOTAL, ["git commit -am wip", "ruff check .", "pytest"], ("retry", None)),
    ("pytest", BAD_TOTAL, ["pytest -q"], ("unclear", None)),
    ("pytest", NO_YAML, [INSTALL, EDIT, "pytest"], ("unclear", None)),
    ("pytest", NO_YAML, ["uv sync", "rm -r build", "pytest"], ("unclear", None)),
    ("pytest", NO_YAML, ["mkdir out", "uv run pytest"], ("unclear", None)),
    ("pytest", NO_YAML, ["python - <<E\nprint(1)\nE", "pytest"], ("unclear", None)),
    ("pytest", NO_YAML, [INSTALL], UNRESOLVED),
    ("pytest", NO_YAML, [INSTALL, "pytest | tail", "pytest || true"], UNRESOLVED),
    ("pytest", NO_YAML, ["pytest --version", "pytest tests/other.py"], UNRESOLVED),
    ("pytest", BAD_TOTAL, ["pytest -k other", "pytest --deselect=tests/test_cart.py"], UNRESOLVED),
    ("cd a && pytest", BAD_TOTAL, ["cd b && pytest"], UNRESOLVED),
    ("git push", NO_UPSTREAM, ["git status"], UNRESOLVED),
    ("python a.py", NO_PYTHON, ["cat a.py", "rm a.py", "chmod +x a.py"], UNRESOLVED),
    ("cat a.txt", "cat: a.txt: No such file or directory", ["cat b.txt"], UNRESOLVED),
    ("npm run lint", NO_SCRIPT, ["npm run build"], UNRESOLVED),
]  # fmt: skip


def verdicts():
    rows = query("FROM failure_resolutions ORDER BY session_id, started_at")
    return [(row["resolution"], row["fix"]) for row in rows]


def test_a_command_is_named_as_the_fix_only_on_evidence():
    for number, (command, error, then, _) in enumerate(STORIES):
        agent = Agent(f"{number:02}").fails(command, error)
        for step in then:
            agent.edits() if step is EDIT else agent.runs(step)
    told = [(*story[:3], verdict) for story, verdict in zip(STORIES, verdicts(), strict=True)]
    assert told == STORIES


def test_what_was_tried_before_the_last_failure_is_not_the_fix():
    Agent().fails("pytest").runs("pip install yml").fails("pytest").runs(INSTALL, "pytest")
    assert verdicts() == [("command", None), ("command", INSTALL)]
    assert [row["recovery_ms"] for row in query("FROM failure_resolutions ORDER BY 2")] == [
        25_000,
        13_000,
    ]


def test_one_success_counts_once_however_many_ways_had_failed():
    Agent().fails("pytest").fails("pytest -q").runs(INSTALL, "pytest")
    assert [row["fix_count"] for row in query("FROM failure_fixes")] == [1]


def test_another_session_or_a_long_break_gives_no_evidence():
    Agent("a").fails("pytest")
    Agent("b", ago=3000).runs(INSTALL, "pytest")
    Agent("c", ago=9000).fails("pytest").runs(INSTALL).waits(3600).runs("pytest")
    assert verdicts() == [UNRESOLVED, ("unclear", None)]


def test_an_edit_that_arrives_late_takes_the_fix_back():
    agent = Agent("a").fails("pytest").runs(INSTALL).waits(60).runs("pytest")
    assert verdicts() == [("command", INSTALL)]
    agent.waits(-30).edits()
    assert verdicts() == [("unclear", None)]


def test_without_command_text_a_failure_is_still_resolved(harnez):
    harnez.configure("[privacy]\nstore_commands = false")
    Agent().fails("pytest").runs(INSTALL, "pytest")
    assert verdicts() == [("unclear", None)]
