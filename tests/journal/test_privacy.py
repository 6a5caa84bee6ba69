"""What must not be stored is in no file of the store, whichever way it came in."""

import json

import pytest

from harnez.calls.context import ProjectContext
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


@pytest.mark.parametrize(
    "mistake",
    [
        "patterns = [['private-word']]",
        "exclude_projects = ['other', ['~/my*']]",
        "record = 'never'",
    ],
)
def test_a_bad_privacy_setting_keeps_text_out_by_every_way_in(harnez, mistake):
    harnez.configure_user(f"[privacy]\n{mistake}\n")
    harnez.configure("[privacy]\nstore_commands = true\n")
    transcript = Transcript(harnez)
    transcript.bash("make private-word", "Exit code 1\nno private-word", is_error=True)
    assert "nothing was written" in harnez.run("import", transcript.path).stderr
    harnez.ok("exec", "--", "echo", "private-word")
    harnez.hook("claude-code", failure(harnez, "make private-word", "no private-word", call="hook"))
    assert {call["command"] for call in harnez.calls()} == {None}
    assert b"private-word" not in harnez.stored_bytes()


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
    assert harnez.shell("HTO=50ms sleep 99").returncode == 124
    assert "not stored" in harnez.ok("rate", "Bash", "1", "slow")
    harnez.hook("claude-code", failure(harnez, "make"))
    assert harnez.sql("SELECT * FROM internal.events") == []


@pytest.mark.parametrize("cwd", [None, "", "somewhere"])
@pytest.mark.parametrize(("excluded", "is_stored"), [([], True), (["hush"], False)])
def test_a_call_from_an_unknown_folder_has_no_text_where_projects_are_excluded(
    harnez, cwd, excluded, is_stored
):
    harnez.configure_user(f"[privacy]\nexclude_projects = {excluded}\n")
    transcript = Transcript(harnez)
    transcript.bash("make private-word", "Exit code 1\nno private-word", is_error=True)
    lines = [json.loads(line) | {"cwd": cwd} for line in transcript.path.read_text().splitlines()]
    transcript.path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    harnez.ok("import", transcript.path)
    sent = failure(harnez, "make private-word", "no private-word", call="hook")
    harnez.hook("claude-code", sent | {"cwd": cwd, "session_id": "other"})
    assert [call["outcome"] for call in harnez.calls()] == ["failed"] * 2
    assert (b"private-word" in harnez.stored_bytes()) is is_stored


def test_a_link_in_an_excluded_folder_excludes_where_it_leads(harnez):
    harnez.configure_user('[privacy]\nexclude_projects = ["~/clients/*"]\n')
    (harnez.home / "clients").mkdir()
    harnez.ok("exec", "--", "echo", "before")
    (harnez.home / "clients/hush").symlink_to(harnez.project)
    harnez.ok("exec", "--", "echo", "after")
    assert [call["command"] for call in harnez.calls()] == ["echo before"]


def test_a_removed_worktree_is_excluded_by_the_remote_of_a_checkout_in_the_folder(harnez):
    harnez.git("init", "-q")
    harnez.git("remote", "add", "origin", "git@example.com:acme/hush.git")
    harnez.configure_user('[privacy]\nexclude_projects = ["~/my*"]\n')
    hush, other = (f"https://example.com/acme/{name}" for name in ("hush", "other"))
    assert [ProjectContext("/gone/fix", url).is_recorded for url in (hush, other)] == [False, True]


def test_a_session_whose_name_was_masked_is_found_and_forgotten_by_that_name(harnez):
    harnez.configure_user("[privacy]\npatterns = ['ACME-\\d+']")
    for name in ("ACME-1", "ACME-2"):
        harnez.ok("exec", "--session", name, "--", "echo", name[-1])
    assert [row["command"] for row in harnez.json("log", "--session", "ACME-1")] == ["echo 1"]
    harnez.ok("forget", "--session", "ACME-1", "--yes")
    assert [call["command"] for call in harnez.calls()] == ["echo 2"]
    assert b"ACME-" not in harnez.stored_bytes()


def test_who_rates_is_told_that_the_summary_was_redacted(harnez):
    done = harnez.run("rate", "Bash", "2", f"API_TOKEN={SECRET} was refused")
    assert 'redacted, first in "API_TOKEN=[REDACTED]' in done.stderr
    assert "redacted" not in harnez.run("rate", "Bash", "2", "it was refused").stderr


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
