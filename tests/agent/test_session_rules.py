import pytest

from harnez.agent.hook import respond
from harnez.hosts import adapter
from harnez.lessons.learn import learn

SENTENCE = "Run the tests with uv."


def told(harnez, session="s1", source="startup", **more):
    payload = {
        "hook_event_name": "SessionStart",
        "session_id": session,
        "source": source,
        "transcript_path": str(harnez.home / f".claude/projects/p/{session}.jsonl"),
        "cwd": str(harnez.project),
    }
    host = adapter("claude-code")
    answer = respond(host, host.hooks.read_hook(payload | more), "shell")
    return answer["hookSpecificOutput"]["additionalContext"] if answer else ""


@pytest.fixture
def rule(harnez):
    """A rule whose block is in AGENTS.md, which Claude Code does not load beside a CLAUDE.md."""
    harnez.write("AGENTS.md", "# Agents\n")
    harnez.write("CLAUDE.md", "# Claude\n")
    return learn(str(harnez.project), ["abcdefgh1234"], SENTENCE).rule


@pytest.mark.parametrize(
    ("text", "copies"), [("", 1), ("@AGENTS.md", 0), ("Run the tests\r\nwith uv.\r\n", 0)]
)
def test_the_hook_gives_only_a_rule_that_the_host_does_not_load(harnez, rule, text, copies):
    harnez.write("CLAUDE.md", text)
    assert told(harnez).count(SENTENCE) == copies


def test_a_second_hook_and_a_resume_do_not_repeat_it_but_a_compaction_does(
    harnez, rule, monkeypatch
):
    monkeypatch.setattr("harnez.agent.state._SAME_START_SECONDS", 600)
    sources = ("startup", "startup", "resume", "compact")
    assert [told(harnez, source=source).count(SENTENCE) for source in sources] == [1, 0, 0, 1]


def test_a_rule_that_was_retired_by_hand_is_not_given_before_the_next_build(harnez, rule):
    path = harnez.project / rule.path
    path.write_text(path.read_text().replace("status: active", "status: retired"))
    assert SENTENCE not in told(harnez)


def test_a_bundle_that_is_a_link_to_the_users_file_is_not_read(harnez, rule):
    bundle = harnez.project / ".harnez/lessons/generated/bundle-master.md"
    bundle.unlink()
    bundle.symlink_to(harnez.write(harnez.home / "diary.md", "# Diary\n\n- A private line\n"))
    assert "private" not in told(harnez)
