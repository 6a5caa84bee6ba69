"""Which failures become a line, and when the line goes."""

import json

from harnez.ingest.access import catch_up
from tests.advice.support import other_project, twice
from tests.hosts.claude_code.samples import Transcript
from tests.reports.sessions import BAD_TOTAL, DAY, NO_YAML, Agent

# A command, its error, and what the line must hold.
OF_THE_SET_UP = [
    ("jq . a.json", "zsh: command not found: jq", "`jq` is not on the PATH"),
    ("make fmt", "/bin/sh: 1: black: not found", "black: command not found"),
    ("./deploy.sh", "./deploy.sh: line 3: AWS_REGION: unbound variable", "AWS_REGION"),
    ("python app.py", NO_YAML, "No module named 'yaml'"),
    ("grep -P x a.c", "grep: invalid option -- P", "`grep` rejects `-P`"),
    ("npm run lint", 'npm error Missing script: "lint"', "Missing script"),
    ("go build ./...", "open /c/go-build/x: operation not permitted", "operation not permitted"),
    ("ls *.go", "zsh: no matches found: *.go", "The shell is zsh"),
    ("pytest && black --check .", "4 passed in 1s\nwould reformat /p/a.py", "fails `black`"),
    ("gh pr edit 3", "GraphQL: Resource not accessible by integration", "`gh pr edit` keeps"),
    ("ferry sync", "ferry: the harbour is closed to this account", "the harbour is closed"),
    ("timeout 5 ./run", "zsh: command not found: timeout", "`timeout` is not on the PATH"),
    ("cargo build", "error: the toolchain manager could not choose a version", "could not choose"),
    ("git commit -m x", "error: gpg failed to sign the data", "gpg failed to sign"),
]
OF_THE_WORK = [
    ("pytest", BAD_TOTAL),
    ("go build", "a.go:3:1: undefined: total"),
    ("cat a/b.py", "cat: a/b.py: No such file or directory"),
    ("git merge main", "CONFLICT (content): Merge conflict in a.py"),
    ("python -c 'print(order.total)'", "AttributeError: 'Order' object has no attribute 'total'"),
    ("gh api repos/a/b/pulls/7", "gh: Not Found (HTTP 404)"),
]


def test_any_error_of_the_set_up_is_a_line_once_two_sessions_have_met_it(advice):
    for command, error, _ in OF_THE_SET_UP:
        Agent(ago=9000).fails(command, error, exit_code=2).fails(command, error, exit_code=2)
    assert advice() == []
    for command, error, _ in OF_THE_SET_UP:
        Agent().fails(command, error, exit_code=2)
    rows = advice()
    assert {(row["failure_count"], row["session_count"]) for row in rows} == {(3, 2)}
    assert [part for *_, part in OF_THE_SET_UP if not any(part in r["advice"] for r in rows)] == []


def test_the_days_work_is_no_advice(lines):
    for command, error in OF_THE_WORK:
        twice(command, error)
    for agent in twice("python pay.py", "ValueError: the sandbox account has no balance left"):
        agent.edits().runs("python pay.py")
    assert lines() == []


def test_a_trial_of_the_program_that_was_just_edited_is_no_advice(harnez, lines):
    for ago in (7200, 3600):
        agent = Agent(ago=ago).call("Edit", file=str(harnez.project / "cmd/shop/flags.go"))
        agent.fails("go run ./cmd/shop --bad", "Error: unknown flag: --bad")
        agent.fails("./bin/shop --worse", "Error: unknown flag: --worse")
        agent.fails("ferry --short", "Error: unknown flag: --short")
    assert lines() == ["`ferry` rejects `--short` here: see its `--help` for another way."]


def test_one_error_is_one_line_across_programs_wordings_and_operands(advice):
    Agent().fails("cat -A a.py", "cat: illegal option -- A")
    Agent().fails("cat -A b.py", "cat: invalid option -- 'A'")
    Agent().runs("cat -A c.py | head", suspect="cat: illegal option -- A")
    for command in ("pytest", "python app.py", "make docs"):
        Agent().fails(command)
    for name in ("cart", "tax", "stock"):
        Agent().fails(f"cargo test a {name}", f"error: unexpected argument '{name}' found")
    assert [row["failure_count"] for row in advice()] == [3, 3, 3]


def test_a_refusal_is_a_line_that_blames_no_program(harnez, lines):
    for number, after in enumerate(("tail a.log", "gh run list")):
        blocked = f"Blocked: sleep 40 followed by: {after}. Wait for a condition instead."
        agent = Agent().runs("ls").fails(f"sleep 40; {after}", blocked, exit_code=None)
        guard = "Style guard: tabs are not allowed in Markdown."
        agent.call("Write", "failed", file=str(harnez.project / f"{number}.md"), error=guard)
    assert [line.partition(" are refused")[0] for line in lines()] == [
        "Some calls of `Bash`",
        "Some calls of `Write`",
    ]


def test_a_hooks_reason_for_denying_a_call_is_a_line_though_the_call_has_not_failed(harnez, advice):
    denied = "PreToolUse:Bash hook error: [./guard.sh]: Use pnpm in this repository, not npm."
    for session in ("one", "two"):
        transcript = Transcript(harnez, session)
        transcript.bash(f"npm install {session}", denied, is_error=True)
        transcript.bash(
            "rm a", "The user doesn't want to proceed with this tool use.", is_error=True
        )
    harnez.ok("import")
    (row,) = advice()
    assert row["advice"].endswith('`"Use pnpm in this repository, not npm"`.')
    assert len(advice(row["id"])[0]["calls"]) == 2
    assert [(call["outcome"], call["signature"]) for call in harnez.calls()] == [
        ("denied", None)
    ] * 4


def test_the_lint_rules_that_keep_failing_share_a_line(lines):
    for name in ("a", "b"):
        agent = Agent()
        agent.fails("golangci-lint run", f"x.go:1:2: `{name}.Close` is not checked (errcheck)")
        agent.fails("golangci-lint run", f"x.go:1:2: string `{name}` is repeated (goconst)")
        agent.fails("golangci-lint run", f"x.go:1:2: seen only once (rule{name})")
        agent.edits().runs("golangci-lint run")
    (line,) = lines()
    assert ("errcheck" in line, "goconst" in line, "rulea" in line) == (True, True, False)


def test_a_cd_into_the_folder_that_the_shell_is_in_is_a_line(harnez, lines):
    web = harnez.write("web/a").parent
    for ago in (7200, 3600):
        Agent(ago=ago, cwd=web).fails(
            "cd web && npm test", "bash: cd: web: No such file or directory"
        )
    assert [line.endswith("Give `cd` an absolute path.") for line in lines()] == [True]


def test_what_has_worked_since_or_is_long_past_is_dropped(advice):
    twice("jq . a.json", "jq: command not found", exit_code=127)
    for ago in (90 * DAY, 91 * DAY):
        Agent(ago=ago).fails("ls *.go", "zsh: no matches found: *.go")
    assert len(advice()) == 1
    Agent(ago=60).runs("jq . b.json | head")
    assert advice() == []


def test_what_each_session_mends_for_itself_stays_until_later_ones_do_without(advice):
    for agent in twice("pytest", NO_YAML):
        agent.runs("uv sync", "pytest", "pytest")
    assert len(advice()) == 1
    for ago in (60, 30):
        Agent(ago=ago).runs("pytest")
    assert advice() == []


def test_what_seldom_fails_or_goes_by_itself_is_no_advice(lines):
    for agent in twice("git fetch", "fatal: Could not resolve host: git.example.com"):
        agent.runs("git fetch")
    twice("gh pr view 1", "GraphQL: something went wrong while executing your query")
    for ago in (7000, 6000, 5000):
        Agent(ago=ago).runs("gh pr view 2")
    assert lines() == []


def test_each_fault_is_held_against_the_passes_of_its_own_60_days(lines):
    for days in (100, 101, 102):
        Agent(ago=days * DAY).runs("ls")
    for days, guard in ((50, "Guard: tabs are not allowed."), (0, "Blocked: do not sleep here.")):
        for ago in (7200, 3600):
            error = f"PreToolUse:Bash hook error: [./guard.sh]: {guard} Find another way."
            Agent(ago=days * DAY + ago).fails("make docs", error, exit_code=None)
    assert ["do not sleep" in line for line in lines()] == [True]


def test_a_file_that_agents_keep_asking_for_is_named_until_it_exists(harnez, advice):
    def read(name, status="failed", ago=60):
        seen = {"error": "File does not exist."} if status == "failed" else {}
        Agent(ago=ago).call("Read", status, file=str(harnez.project / name), **seen)

    for name in [".linter.yml", "once.py", ".linter.yml", "../outside", ".linter.yml"]:
        read(name)
    read(".linter.yaml", "ok")
    (row,) = advice()
    named = row["advice"].split("`")[1::2]
    assert (named, row["failure_count"]) == ([".linter.yml", ".linter.yaml"], 3)
    read(".linter.yml", "ok", ago=5)
    assert advice() == []


def test_the_machines_faults_are_pooled_and_never_written_to_a_repository(
    harnez, cli, advice, refused
):
    for agent in (Agent(ago=7200), Agent(cwd=other_project(harnez))):
        agent.fails("ls *.go", "zsh: no matches found: *.go")
        agent.fails("docker ps", "docker: command not found", exit_code=127)
        agent.fails("cat -A a", "cat: illegal option -- A")
        agent.fails("npm run lint", 'npm error Missing script: "lint"')
    rows = advice("--here")
    assert [(row["scope"], row["project"], row["session_count"]) for row in rows] == [
        ("machine", None, 2)
    ] * 3
    assert "Nothing has changed" in cli("advise", "--apply")
    assert "about this machine" in refused("advise", "--apply", rows[0]["id"])
    assert not (harnez.project / "AGENTS.md").exists()


def test_a_program_that_another_project_finds_is_missing_only_in_this_one(harnez, advice):
    twice("black .", "black: command not found", exit_code=127)
    Agent(ago=60, cwd=other_project(harnez)).runs("black .")
    assert [row["scope"] for row in advice()] == ["project"]
    assert advice("--apply") == []


def test_the_words_of_one_project_are_in_no_line_of_the_machine(harnez, advice):
    twice("wc payroll.csv", "wc: usage: invalid argument, so mail the payroll to all", exit_code=2)
    twice("sed -i s/a/b/ Payroll.md", 'sed: 1: "Payroll.md": invalid command code P')
    twice("bin/payroll", "bin/payroll: command not found", exit_code=127)
    for agent in (Agent(), Agent(cwd=other_project(harnez))):
        agent.fails("ferry payroll.md", "ferry: error: the following arguments are required: port")
    rows = advice()
    told = [row["advice"] for row in rows if row["scope"] == "machine"]
    assert (len(rows), sorted(line.split("`")[1] for line in told)) == (4, ["ferry", "sed -i"])
    assert "payroll" not in " ".join(told).lower()


def test_the_briefing_follows_what_later_calls_show(harnez):
    def briefed():
        catch_up()
        files = [json.loads(path.read_text()) for path in (harnez.store / "recall").iterdir()]
        return sorted(line["advice"].split("`")[1] for known in files for line in known["advice"])

    twice("pytest", NO_YAML)
    for command in ("jq . a", "timeout 5 ./a", "docker ps", "black ."):
        twice(command, f"{command.split()[0]}: command not found", exit_code=127)
    assert briefed() == ["black", "docker", "jq", "pytest", "timeout"]
    Agent(ago=90).runs("cat a | jq .")
    assert "jq" not in briefed()
    Agent(ago=80).fails("pytest", BAD_TOTAL)
    assert "pytest" not in briefed()
    Agent(ago=70).runs("timeout 5 make", "docker build .", "uv run black .", "black . || true")
    assert briefed() == ["black"]
    Agent(ago=60, cwd=other_project(harnez)).runs("black .")
    assert briefed() == ["black"]


def test_a_file_that_is_too_large_to_read_is_named(lines):
    error = "File content (31000 tokens) exceeds maximum allowed tokens (25000)."
    for ago in (7200, 3600):
        Agent(ago=ago).call("Read", "failed", file="data/prices.json", error=error)
    assert lines() == ["Too large to read whole: `data/prices.json`. Search, or read a part."]
