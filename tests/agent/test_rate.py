import os
import sys

import pytest

from tests.hosts.claude_code.samples import Transcript


def ratings(harnez):
    return harnez.sql("SELECT * FROM ratings ORDER BY rated_at")


def test_one_failure_and_its_rating_are_one_rated_failure(harnez):
    ticket = harnez.track()
    harnez.shell("false")
    assert harnez.stats()["unrated_failure_rate"] == 1
    assert harnez.ok("rate", "Bash", "1", "it broke", ticket) == f"rated Bash 1/5 on {ticket}\n"
    expected = {
        "call_count": 1,
        "failure_count": 1,
        "failure_rate": 1,
        "rateable_failure_count": 1,
        "unrated_failure_count": 0,
        "unrated_failure_rate": 0,
        "miss_count": 0,
        "avg_score": 1,
        "masked_count": 0,
        "hidden_failure_count": 0,
        "true_failure_rate": 1,
        "lost_tokens": None,
        "lost_usd": None,
        "unpriced_lost_tokens": 0,
    }
    assert harnez.stats().items() >= expected.items()
    ((call,), (rating,)) = harnez.calls(), ratings(harnez)
    assert (call["ticket"], rating["call_id"], rating["summary"]) == (
        ticket,
        call["id"],
        "it broke",
    )


@pytest.mark.parametrize(
    ("written", "full"),
    [
        ("myproject/117-rate-command", "117-rate-command"),
        ("117", "117-rate-command"),
        ("#117", "117-rate-command"),
        ("117-Rate-Command", "117-rate-command"),
        ("issues/117-rate-command.md", "117-rate-command"),
        ("9", "009-old"),
        ("./issues/archive/009-old.md", "009-old"),
        ("issues/200-folder/notes.md", "200-folder"),
    ],
)
def test_a_ticket_resolves_to_its_full_name(harnez, written, full):
    harnez.track()
    harnez.write("issues/archive/009-old.md")
    harnez.write("issues/200-folder/notes.md")
    done = harnez.run("rate", "Grep", "1", "missed", written, cwd=harnez.project / "issues")
    assert (done.stdout, done.stderr) == (f"rated Grep 1/5 on myproject/{full}\n", "")


def test_an_unknown_or_ambiguous_ticket_warns_and_keeps_the_rating(harnez):
    no_tracker = harnez.run("rate", "Grep", "1", "missed", "myproject/5-x")
    harnez.track()
    harnez.write("issues/117-twin.md")
    typo = harnez.run("rate", "Grep", "1", "missed", "myproject/117-rate-comand")
    ambiguous = harnez.run("rate", "Grep", "1", "missed", "117")
    assert [done.returncode for done in (no_tracker, typo, ambiguous)] == [0, 0, 0]
    assert "no tickets" in no_tracker.stderr
    assert "The closest: myproject/117-rate-command, " in typo.stderr
    assert "myproject/117-twin" in ambiguous.stderr
    assert len(ratings(harnez)) == 3


@pytest.mark.parametrize(
    ("arguments", "corrected"),
    [
        (["Grep", "7", "no hit"], "Grep 5 'no hit'"),
        (["Grep", "-1", "no hit", "117"], "Grep 1 'no hit' 117"),
        (["Grep", "bad", "no hit"], "Grep 1 'no hit'"),
        (["Grep", "2", " "], "Grep 2 'what went wrong'"),
        (["2", "Grep", "no hit", "p/117-x"], "Grep 2 'no hit' p/117-x"),
        (["Grep", "no hit", "2", "--call", "abc"], "Grep 2 'no hit' --call abc"),
        (["no hit", "2", "Grep"], "Grep 2 'no hit'"),
        (["Grep", "2", "p/117-x", "no hit"], "Grep 2 'no hit' p/117-x"),
        (["Grep", "2", "no", "hit", "at", "all"], "Grep 2 'no hit at all'"),
        ([], "Bash 1 'what went wrong'"),
        (["--ok", "Grep"], "--ok"),
    ],
)
def test_wrong_arguments_store_nothing_and_show_a_command_that_works(harnez, arguments, corrected):
    done = harnez.run("rate", *arguments)
    assert done.returncode == 2
    assert done.stderr.endswith(f"Run: harnez rate {corrected} [harnez]\n")
    assert not harnez.store.exists()
    assert harnez.call("sh", "-c", f"harnez rate {corrected}").returncode == 0


def test_a_heartbeat_is_in_no_rate_and_clears_no_failure(harnez):
    harnez.track()
    harnez.shell("false")
    before = harnez.stats()
    harnez.ok("rate", "--ok")
    assert harnez.stats() == before
    assert (len(harnez.sql("FROM heartbeats")), ratings(harnez)) == (1, [])


def test_a_shell_call_that_only_rates_is_no_call(harnez):
    harnez.shell("false")
    harnez.shell("harnez rate Bash 1 broke && exit 4")
    harnez.shell("cd . && harnez rate Bash 9 wrong")
    assert [(call["exit_code"], call["score"]) for call in harnez.calls()] == [(1, 1), (4, None)]


def test_naming_a_call_replaces_its_rating_from_any_session(harnez):
    harnez.shell("false", "--session", "agent")
    harnez.ok("rate", "Bash", "1", "first", "--session", "agent")
    (call,) = harnez.calls()
    harnez.ok("rate", "Bash", "4", "second", "--call", call["id"], "--session", "person")
    assert [(r["summary"], r["call_id"]) for r in ratings(harnez)] == [("second", call["id"])]
    assert harnez.stats()["avg_score"] == 4


def test_a_calls_ticket_is_its_ratings_then_its_own_then_the_branchs_then_the_last(harnez):
    for name in ("1-rated", "2-flag", "3-env", "4-branch"):
        harnez.write(f"issues/{name}.md")
    harnez.git("init", "-q", "-b", "main")
    harnez.shell("true")
    harnez.git("checkout", "-q", "-b", "fix/4-anything")
    harnez.shell("false", "--ticket", "2")
    harnez.ok("rate", "false", "1", "broke", "1")
    harnez.shell("true", "--ticket", "2", env={"HARNEZ_TICKET": "3"})
    harnez.shell("true")
    harnez.shell("true", env={"HARNEZ_TICKET": "3"})
    harnez.git("checkout", "-q", "-b", "other")
    harnez.shell("true")
    harnez.ok("rate", "Grep", "2", "no such call")
    tickets = [call["ticket"] and call["ticket"].partition("/")[2] for call in harnez.calls()]
    assert tickets == [None, "1-rated", "2-flag", "4-branch", "3-env", "3-env"]
    assert ratings(harnez)[-1]["ticket"] == "myproject/3-env"


def test_a_bug_shows_no_traceback_without_debug(harnez):
    with_a_bug = (
        "import harnez.agent.rate, harnez.__main__ as m; harnez.agent.rate.rate = None; m.main()"
    )
    plain = harnez.call(sys.executable, "-c", with_a_bug, "rate", "--ok")
    debugged = harnez.call(sys.executable, "-c", with_a_bug, "--debug", "rate", "--ok")
    assert plain.stderr.startswith("harnez:internal — TypeError")
    assert "Traceback" in debugged.stderr


def test_a_rating_from_another_terminal_says_that_it_found_no_call_and_how_to_name_it(harnez):
    harnez.write("issues/7-build.md")
    harnez.shell("npm() { return 3; }; npm run build", env={"HARNEZ_SESSION": "elsewhere"})
    (call,) = harnez.calls()
    done = harnez.run("rate", call["program"], 2, "it's broken", 7)
    assert (done.returncode, "attached to no call" in done.stderr) == (0, True)
    line = done.stderr.partition("run: ")[2].removesuffix(" [harnez]\n")
    assert line.endswith(f"--call {call['id']}")
    assert harnez.call("sh", "-c", line).stderr == ""
    (rated,) = harnez.calls()
    assert (rated["score"], rated["ticket"]) == (2, "myproject/7-build")


def test_a_person_at_a_terminal_is_told_of_any_rating_that_found_no_call(harnez):
    def said(*arguments):
        screen, terminal = os.openpty()
        with open(screen, "rb", buffering=0) as output, open(terminal, "wb", buffering=0) as end:
            harnez.start("rate", *arguments, stdout=end, stderr=end).wait()
            end.write(b"END")
            text = b""
            while not text.endswith(b"END"):
                text += output.read(4096)
        return text.decode()

    assert "--call ID" in said("Grep", 1, "no hit")
    assert "no call has that id" in said("Grep", 1, "no hit", "--call", "zzz")
    harnez.shell("exit 3")
    assert "no call" not in said("Bash", 1, "it broke")


def test_a_later_failure_of_an_open_call_does_not_take_the_rating(harnez):
    transcript = Transcript(harnez).follow()
    first, second = (transcript.use("Bash", {"command": f"make {job}"}) for job in ("a", "b"))
    transcript.result(first, "Exit code 2", is_error=True)
    harnez.ok("rate", "--session", transcript.session, "make", "1", "no such target")
    transcript.result(second, "Exit code 2", is_error=True, ago=-1)
    assert {c["command"]: c["score"] for c in harnez.calls()} == {"make a": 1, "make b": None}
