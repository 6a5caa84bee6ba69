import json

import pytest

from harnez.core.errors import HarnezError
from harnez.lessons.learn import learn
from tests.reports.sessions import Agent

ONE, OTHER = "abcdefgh1234", "bcdefgh12345"
CHECKLIST = "Before you commit, run:\n\n```sh\nmake lint\n\n- make test\n```"


def agents(harnez):
    return (harnez.project / "AGENTS.md").read_text()


def rules(cli):
    return json.loads(cli("lessons", "list", "--format", "json"))


@pytest.fixture
def fixed():
    Agent().fails("pytest").runs("pip install pyyaml", "pytest")


def test_the_known_fix_becomes_a_case_and_a_built_rule_for_everyone(harnez, cli, lessons, fixed):
    said = cli("lessons", "learn", "No module named")
    (rule,), (case,) = rules(cli), lessons.corpus.cases
    assert "pip install pyyaml" in rule["sentence"] and rule["sentence"] in said
    assert (rule["audience"], rule["cases"]) == ("all", [case.id])
    assert rule["signatures"] == case.signatures == [harnez.calls()[0]["signature"]]
    assert "Fixed 1 time by: pip install pyyaml" in lessons.read(f"cases/{case.id}.md")
    assert agents(harnez).count(rule["sentence"]) == 1
    harnez.ok("check")

    before = lessons.files()
    assert "Nothing has changed." in cli("lessons", "learn", "No module named")
    assert lessons.files() == before


def test_a_hidden_failure_is_learned_like_any_other(harnez, cli, lessons):
    payload = {
        "hook_event_name": "PostToolBatch",
        "session_id": "s1",
        "transcript_path": str(harnez.home / ".claude/projects/p/s1.jsonl"),
        "cwd": str(harnez.project),
    }
    for number in range(3):
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest | tail"}}
        call |= {"tool_use_id": f"toolu_{number}", "tool_response": "2 failed in 0.3s"}
        harnez.hook("claude-code", {**payload, "tool_calls": [call]})
    (signature,) = {call["signature"] for call in harnez.calls() if call["outcome"] == "ok"}
    (proposal,) = json.loads(cli("lessons", "sweep", "--since", "7d", "--format", "json"))
    assert "3 failures (3 behind exit 0)" in proposal["evidence"][0]
    lessons.write("rules/a.md", f"---\nsince: 2020-01-01\nsignatures: ['{signature}']\n---\nOld.")
    cli("lessons", "learn", signature, "Never pipe pytest.")
    (effect,) = json.loads(cli("lessons", "effect", "--format", "json"))
    assert (effect["sentence"], effect["after_failure_count"]) == ("Never pipe pytest.", 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["No module named"], "no fix is known for"),
        ([ONE], "no failure in this project has the id"),
        (["zebra", "Feed it."], 'there is no signature "zebra" here'),
        (["No module named", " "], "it is empty"),
    ],
)
def test_what_cannot_be_learned_is_refused_and_writes_nothing(harnez, refused, arguments, message):
    Agent().fails("pytest")
    assert message in refused("lessons", "learn", *arguments)
    assert [path for path in harnez.project.rglob("*") if path.is_file()] == []


def test_another_projects_fix_is_not_taken(harnez, refused):
    other = harnez.write(harnez.home / "other/file").parent
    Agent(cwd=other).fails("pytest").runs("pip install pyyaml", "pytest")
    assert "no failure in this project" in refused(
        "lessons", "learn", harnez.calls()[0]["signature"]
    )


def test_a_rule_past_the_ceiling_leaves_no_file(harnez, lessons):
    harnez.configure("[lessons]\nbudget = 100")
    with pytest.raises(HarnezError, match="over the ceiling"):
        learn(str(harnez.project), [ONE], "A sentence that does not fit in what is left.")
    assert lessons.files() == {} and not (harnez.project / "AGENTS.md").exists()


def test_one_sentence_is_one_rule_and_one_failure_has_one_sentence(harnez, cli, capfd):
    root = str(harnez.project)
    learn(root, [ONE], "Use uv.")
    assert learn(root, [OTHER], "use UV").rule.signatures == [ONE, OTHER]
    learn(root, [ONE, OTHER], "Use pdm.", overwrite=True)
    assert capfd.readouterr().err.count("this failure had a rule") == 1
    assert [rule["sentence"] for rule in rules(cli)] == ["Use pdm."]
    assert "uv" not in agents(harnez).lower()


def test_a_secret_in_the_sentence_or_the_evidence_is_masked(harnez, lessons):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    learn(str(harnez.project), [ONE], f"Log in with {secret}.", [f"It ran with {secret}"])
    assert secret[4:].lower() not in (str(lessons.files()) + agents(harnez)).lower()


def test_the_code_that_a_rule_announces_stays_with_it(harnez, cli, lessons):
    lessons.write("rules/lint.md", f"---\naudience: all\n---\n{CHECKLIST}\n\nIn any folder.\n")
    cli("lessons", "build", "--into", "agents.md")
    (rule,) = rules(cli)
    assert (rule["sentence"], rule["trigger"]) == (CHECKLIST, "In any folder.")
    item = "- Before you commit, run:\n\n  ```sh\n  make lint\n\n  - make test\n  ```\n"
    assert item in agents(harnez) and item in lessons.read("generated/bundle-master.md")
    assert learn(str(harnez.project), [ONE], CHECKLIST).rule.name == "lint"


def test_a_retired_rule_leaves_the_context_and_only_a_person_revives_it(harnez, cli, refused):
    harnez.write("AGENTS.md", "# Ours\n")
    cli("lessons", "learn", ONE, "Use uv.")
    assert "The closest: use-uv" in refused("lessons", "retire", "use-uw")
    cli("lessons", "retire", "use-uv")
    assert "uv" not in agents(harnez) and agents(harnez).startswith("# Ours\n")
    assert learn(str(harnez.project), [ONE], "Use uv.").written == []
    assert rules(cli)[0]["status"] == "retired"
    cli("lessons", "learn", ONE, "Use uv.")
    assert "- Use uv." in agents(harnez)


def test_the_block_goes_to_one_file_and_to_its_copies(harnez, cli):
    for name in ("AGENTS.md", "CLAUDE.md", "QWEN.md"):  # Qwen Code loads AGENTS.md too.
        harnez.write(name, "Same\r\n")
    harnez.write("GEMINI.md", "Own\n")
    cli("lessons", "learn", ONE, "Use uv.")
    having = [path.name for path in harnez.project.glob("*.md") if "Use uv." in path.read_text()]
    assert sorted(having) == ["AGENTS.md", "CLAUDE.md"]


@pytest.mark.parametrize("setting", ['dir = "~/shared"', "add_block = false"])
def test_no_block_is_added_for_a_shared_corpus_or_when_it_is_turned_off(harnez, cli, setting):
    harnez.configure_user(f"[lessons]\n{setting}")
    cli("lessons", "learn", ONE, "Use uv.")
    assert len(rules(cli)) == 1 and not (harnez.project / "AGENTS.md").exists()


def test_deliver_commits_the_block_but_never_other_edits_of_its_file(harnez, cli, refused, lessons):
    harnez.write("AGENTS.md", "# Ours\n")
    lessons.commit()
    cli("lessons", "learn", ONE, "Use uv.")
    cli("lessons", "deliver", "--no-push")
    assert harnez.git("status", "--porcelain") == ""
    harnez.write("AGENTS.md", f"A draft.\n{agents(harnez)}")
    cli("lessons", "learn", OTHER, "Lint first.")
    assert "other changes than its block" in refused("lessons", "deliver", "--no-push")
    assert "draft" not in harnez.git("show", "HEAD:AGENTS.md")
