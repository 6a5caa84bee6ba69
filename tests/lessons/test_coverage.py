import json

from harnez.lessons.coverage import active_rules, covering_rules
from tests.lessons.calls import SIGNATURE, record


def covered(cli, *arguments):
    rows = json.loads(cli("failures", *arguments, "--format", "json"))
    return [(row["rule"], row["rule_sentence"]) for row in rows]


def test_failures_shows_the_active_rule_that_covers_a_signature(cli, lessons):
    record("s1", ["failed"] * 2)
    record("s1", ["failed"], "make", day=1, error="make: *** No targets.  Stop.")
    lessons.rule(signatures=[SIGNATURE])
    assert covered(cli) == [("use-uv", "Run tests with uv."), (None, None)]
    assert cli("failures").count("covered by use-uv: Run tests with uv.") == 1
    assert "Rule          use-uv: Run tests with uv." in cli("failures", SIGNATURE)
    cli("lessons", "retire", "use-uv")
    assert covered(cli, SIGNATURE) == [(None, None)]


def test_a_rule_covers_its_own_projects_failures_from_any_folder(harnez, cli, lessons, monkeypatch):
    other = harnez.write(harnez.home / "other/file").parent
    record("ours", ["failed"])
    record("theirs", ["failed"], cwd=other)
    lessons.rule(signatures=[SIGNATURE])
    assert covered(cli, "--project", "other") == [(None, None)]
    monkeypatch.chdir(other)
    assert covered(cli, "--project", "myproject") == [("use-uv", "Run tests with uv.")]


def test_a_former_id_covers_and_a_broken_config_covers_nothing(harnez, lessons):
    lessons.rule(signatures=["abcdefgh1234"])
    rules, former = active_rules(str(harnez.project)), [("abcdefgh1234", SIGNATURE)]
    assert covering_rules(rules, [SIGNATURE], former)[SIGNATURE].name == "use-uv"
    harnez.configure("[lessons]\nbudget = 'much'")
    assert active_rules(str(harnez.project)) == []
