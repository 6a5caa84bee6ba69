"""What must not be stored is in no file of the store, whichever way it came in."""

import pytest

from tests.hosts.claude_code.samples import Transcript, failure

SECRET = "hunter" + "2xK9mQ7vLp"


def test_secrets_in_commands_errors_and_summaries_reach_no_file(harnez):
    texts = [
        f"postgres://app:{SECRET}@db/prod",
        f"Authorization: Bearer {SECRET}",
        f"login --password {SECRET}",
        f"API_KEY={SECRET}",
    ]
    transcript = Transcript(harnez).follow()
    for n, text in enumerate(texts):
        assert harnez.shell(f"echo '{text}'").stdout == f"{text}\n"
        harnez.ok("rate", "Bash", "1", f"failed with {text}")
        harnez.hook("claude-code", failure(harnez, f"echo '{text}'", text, call=f"hook{n}"))
        transcript.bash(f"echo '{text}'", f"Exit code 1\n{text}", is_error=True)
    assert len(harnez.calls()) == 12
    assert b"db/prod" in harnez.stored_bytes()
    assert SECRET.encode() not in harnez.stored_bytes()


def test_a_pattern_that_spells_out_a_secret_is_itself_not_stored(harnez):
    harnez.configure_user('[privacy]\npatterns = ["blue-walrus"]\n')
    harnez.configure("[privacy]\npatterns = ['ACME-\\d+']\n")
    for _ in range(2):
        harnez.shell("echo blue-walrus ACME-42")
    assert {call["command"] for call in harnez.calls()} == {"echo [REDACTED] [REDACTED]"}
    assert b"blue-walrus" not in harnez.stored_bytes()


def test_a_projects_pattern_cannot_stall_a_command(harnez):
    harnez.configure("[privacy]\npatterns = ['(a|aa)+$', '(a*)*b']\n")
    assert harnez.shell(f"echo {'a' * 80}! | wc -c").stdout.strip() == "82"
    assert len(harnez.calls()) == 1


def test_without_command_text_calls_are_still_classified(harnez):
    harnez.configure_user("[privacy]\nstore_commands = false\n")
    harnez.configure("[privacy]\nstore_commands = true\n")
    harnez.shell("grep private-word /dev/null")
    harnez.hook("claude-code", failure(harnez, "make private-word", "no rule for private-word"))
    rows = [(c["command"], c["program"], c["outcome"]) for c in harnez.calls()]
    assert sorted(rows) == [(None, "grep", "benign"), (None, "make", "failed")]
    assert b"private-word" not in harnez.stored_bytes()


def test_a_broken_privacy_section_stores_no_command_text(harnez):
    harnez.configure("[privacy]\npatterns = ['private-(word']\n")
    assert "privacy.patterns" in harnez.shell("echo private-word").stderr
    assert [call["command"] for call in harnez.calls()] == [None]


def test_a_bad_pattern_leaves_the_good_ones_in_force(harnez):
    harnez.configure("[privacy]\npatterns = ['(', 'blue-walrus', 7]\n")
    harnez.ok("rate", "Bash", "1", "it said blue-walrus")
    assert harnez.sql("SELECT summary FROM ratings") == [{"summary": "it said [REDACTED]"}]


def test_a_misspelt_privacy_section_stores_no_command_text(harnez):
    harnez.configure("[privcy]\npatterns = ['private-word']\n")
    harnez.shell("echo private-word")
    assert [call["command"] for call in harnez.calls()] == [None]


def test_an_excluded_project_keeps_its_limit_and_leaves_no_row(harnez):
    harnez.configure_user('[privacy]\nexclude_projects = ["~/my*"]\n')
    assert harnez.shell("HTO=50ms sleep 9").returncode == 124
    assert "not stored" in harnez.ok("rate", "Bash", "1", "slow")
    harnez.hook("claude-code", failure(harnez, "make"))
    assert harnez.sql("SELECT * FROM internal.events") == []


def test_a_secret_with_spaces_in_a_quoted_word_goes_whole(harnez):
    harnez.run("exec", "--", "env", "A=1 2", "DB_PASSWORD=correct horse", "true", "--password=a b")
    (call,) = harnez.calls()
    assert call["command"] == "env 'A=1 2' 'DB_PASSWORD=[REDACTED]' true '--password=[REDACTED]'"


@pytest.mark.parametrize(
    "text",
    [
        "[tool.harnez.privacy]\nstore_commands = false",
        "[tool]\nharnez.privacy.store_commands = false",
        '[ tool."harnez".privacy ]\nstore_commands = false',
    ],
)
def test_a_projects_privacy_holds_below_a_subfolders_own_config(harnez, text):
    harnez.git("init", "-q")
    harnez.write("pyproject.toml", text)
    below = harnez.write("sub/pyproject.toml", "[tool.harnez.exec]\ntimeout = 5").parent
    harnez.shell("echo private", cwd=below)
    assert [(call["command"], call["timeout_s"]) for call in harnez.calls()] == [(None, 5)]
