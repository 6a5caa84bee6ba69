import json
import os
import sys

import jsonschema
import pytest

from harnez.config.cached import Settings
from harnez.config.document import nearest_config
from harnez.config.load import load_config
from harnez.core.project import find_project


def loaded():
    return load_config(find_project())


def test_config_shows_each_value_with_its_source_from_any_subfolder(harnez):
    user = harnez.configure_user("[tips]\nquiet_calls = 5\n[exec]\ntimeout = 1\n")
    harnez.write("pyproject.toml", '[tool.harnez.exec]\ntimeout = "1h30m"\n')
    below = harnez.write("a/b/pyproject.toml", "[tool.other]\n").parent
    rows = {row["key"]: (row["value"], row["source"]) for row in harnez.json("config", cwd=below)}
    assert rows["exec.timeout"] == (5400, "pyproject.toml")
    assert rows["tips.quiet_calls"] == (5, str(user))
    assert rows["tips.enabled"] == (True, "default")


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 2)])
def test_a_file_in_another_encoding_is_named_and_no_text_is_stored(harnez, encoding, line):
    harnez.configure("[exec]\n# café\ntimeout = 5\n".encode(encoding))
    (problem,) = loaded().problems
    assert problem.where == ".harnez/config.toml"
    assert f"line {line} is not UTF-8" in problem.text and "Save it as UTF-8" in problem.text
    assert not loaded().config.privacy.store_commands


def test_a_pyproject_that_only_mentions_harnez_is_not_the_config_to_edit(harnez):
    harnez.write("pyproject.toml", '[project]\ndependencies = ["harnez"]\n')
    assert (loaded().sources, loaded().problems) == ({}, [])
    assert nearest_config(find_project()) is None


def test_a_file_as_people_save_it_reads_like_a_clean_one(harnez):
    harnez.configure('\r\n# café\r\n[Exec]\r\n\r\nTimeout = " 5M "\r\n'.encode("utf-8-sig"))
    assert (loaded().config.exec.timeout, loaded().problems) == (300, [])


def test_a_bad_value_costs_only_its_own_key(harnez):
    harnez.configure_user("exec.timeout = 9")
    harnez.configure("[exec]\ntimeout = true\n[tips]\nquiet_call = 1\nenabled = false\n")
    config, problems = loaded().config, loaded().problems
    assert (config.exec.timeout, config.tips.enabled) == (9, False)
    assert [problem.field for problem in problems] == ["exec.timeout", "tips.quiet_call"]
    assert "Use one of: quiet_calls, " in problems[1].text


def test_a_repository_can_only_tighten_privacy(harnez):
    harnez.configure_user("[privacy]\nrecord = false\npatterns = ['a']\nexclude_projects = ['x']\n")
    harnez.configure("[privacy]\nrecord = true\npatterns = ['b']\nexclude_projects = []\n")
    privacy = loaded().config.privacy
    assert (privacy.record, privacy.patterns, privacy.exclude_projects) == (
        False,
        ["a", "b"],
        ["x"],
    )


def test_a_config_of_a_newer_format_is_reported_and_ignored(harnez):
    harnez.configure("version = 2\nexec.timeout = 9")
    assert (loaded().config.exec.timeout, loaded().problems[0].field) == (60, "version")


def test_the_cache_follows_an_edit_and_survives_damage(harnez):
    for seconds in (1, 2):
        # Two writes within one tick of the kernel's clock may get the same time.
        os.utime(harnez.configure(f"exec.timeout = {seconds}"), (seconds, seconds))
        assert Settings(find_project())["exec.timeout"] == seconds
    (cache,) = (harnez.store / "cache").iterdir()
    cache.write_bytes(cache.read_bytes()[:9])
    assert Settings(find_project())["exec.timeout"] == 2


def test_a_bad_entry_costs_only_itself(harnez):
    harnez.configure_user(
        '[projects.folders]\n"/a" = "api"\n"b" = "web"\n'
        "[prices.models]\ngood = { input = 1, output = 2 }\nbad = { input = 1 }"
    )
    config, problems = loaded().config, loaded().problems
    assert (config.projects.folders, list(config.prices.models)) == ({"/a": "api"}, ["good"])
    assert [p.field for p in problems] == ["projects.folders.b", "prices.models.bad.output"]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ('privacy.record = "No"', False),
        ("tips.enabled = 0", False),
        ('tips.quiet_calls = "7"', 7),
        ('lessons.budget = " 40_000"', 40_000),
        ("privacy.record = 0.0", False),
        ("privacy.record = false\n[Privacy]\npatterns = ['a']", False),
        ('tips.quiet_calls = 5\nversion = "1"', 5),
        ('tips.quiet_minutes = ".5"', 0.5),
        ('tips.quiet_calls = "05"', 5),
        ("tips.quiet_calls = false", 0),
        ('feedback.policy = " Direct-To-Feedback"', "direct-to-feedback"),
        ('feedback.github_auth = "True"', True),
    ],
)
def test_a_value_may_be_written_loosely(harnez, line, value):
    harnez.configure(line)
    assert (loaded().values()[line.split()[0]], loaded().problems) == (value, [])


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('tips.enabled = "maybe"', '"maybe" does not fit. It must be true or false;'),
        ("tips.quiet_calls = -1", "must be a whole number >= 0;"),
        ("tips.quiet_minutes = nan", "must be a number >= 0"),
        ("lessons.dir = 3", "must be text;"),
        ('lessons.doctrine = "CLAUDE.md"', "must be a list;"),
        ('feedback.policy = "ask"', "Use one of: human-gate, "),
        ("tips = true", "this must be a table. Put its keys under [tips];"),
    ],
)
def test_a_value_of_the_wrong_kind_is_told_what_to_use(harnez, line, says):
    harnez.configure(line)
    (problem,) = loaded().problems
    assert problem.field == line.split()[0] and says in problem.text


@pytest.mark.parametrize(
    ("text", "section", "stores_commands"),
    [
        ("timeout = 5", "exec", True),
        ("store_commands = false", "privacy", False),
        ("[exec]\ntimeout = 5\npatterns = ['a']", "privacy", False),
        ("[exec.limits]\nrecord = false", "privacy", False),
        ("[privacy]\npattern = ['a']", "tickets", False),
    ],
)
def test_a_key_under_the_wrong_heading_is_told_the_right_one(
    harnez, text, section, stores_commands
):
    harnez.configure(text)
    (problem,) = loaded().problems_of(section)
    assert f"move it under [{section}]" in problem.text
    assert loaded().config.privacy.store_commands is stores_commands


def test_reading_the_config_needs_no_pydantic(harnez):
    harnez.configure("exec.timeout = 9")
    done = harnez.call(sys.executable, "-X", "importtime", "-m", "harnez", "config")
    assert "exec.timeout" in done.stdout and "pydantic" not in done.stderr


def test_the_json_schema_takes_what_harnez_takes(harnez):
    schema = jsonschema.Draft202012Validator(json.loads(harnez.ok("schema", "config")))
    assert schema.is_valid({"exec": {"timeout": "5m", "limits": {"make": "1h", "go": 90}}})
    assert not schema.is_valid({"exec": {"timout": 5}})
