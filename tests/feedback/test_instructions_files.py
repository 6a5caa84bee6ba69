import json
import re
import shutil

import pytest

from harnez.core.project import find_project
from harnez.feedback.instructions_files import INSTRUCTIONS_FILES, block_problems

SIGNS = {
    "human-gate": "ask first",
    "direct-to-feedback": "`harnez_feedback` tool",
    "direct-to-github": "gh issue create --repo example.com/acme/widgets ",
}


def choose(harnez, policy, auth="true", more=""):
    tracker = 'tracker = "https://example.com/acme/widgets/issues"'
    harnez.configure(f'[feedback]\npolicy = "{policy}"\ngithub_auth = {auth}\n{more or tracker}')


def agents(harnez):
    return (harnez.project / "AGENTS.md").read_text()


@pytest.mark.parametrize("policy", SIGNS)
def test_the_block_states_the_chosen_policy_only(harnez, cli, policy):
    choose(harnez, policy)
    cli("generate")
    text = agents(harnez)
    assert [name for name, sign in SIGNS.items() if sign in text] == [policy]
    assert all(word in text for word in (".harnez/feedback", "bugs.md", "ISSUES.md", "TODO-agent"))
    assert "harnez rate" not in text
    assert all((harnez.project / name).read_text().endswith(text) for name in INSTRUCTIONS_FILES)


def test_the_block_tells_a_teammate_without_harnez_to_use_none_of_it(harnez, cli):
    harnez.track()
    cli("generate")
    opening, _, rest = agents(harnez).partition("Without it, use no harnez command or variable")
    assert not re.search("harnez (rate|feedback)|HTO=|HARNEZ_", opening)
    assert "Skip this section without harnez" in rest.partition("harnez rate")[0]


def test_direct_to_github_is_not_rendered_without_auth(harnez):
    choose(harnez, "direct-to-github", auth="false")
    assert "needs GitHub auth true" in harnez.run("generate").stderr
    assert "gh issue" not in agents(harnez)
    assert "ask first" in agents(harnez)


@pytest.mark.parametrize("policy", SIGNS)
def test_the_block_keeps_its_size_with_the_longest_settings(harnez, cli, policy):
    harnez.write(f"issues/1-{'t' * 108}.md")
    tracker = f"https://example.com/acme/{'r' * 168}/issues"
    choose(harnez, policy, more=f'dir = "{"d" * 200}"\ntracker = "{tracker}"')
    cli("generate")
    text = agents(harnez).encode()
    assert b"t" * 108 in text
    assert len(text) < 2400
    assert len(text[text.index(b"## Rating") :]) < 1400


@pytest.mark.parametrize(
    ("name", "shown"), [("117-rate.md", " myproject/117-rate"), ("7 $(x).md", " 7"), (".keep", "")]
)
def test_the_worked_example_names_a_real_ticket(harnez, cli, name, shown):
    harnez.write(f"issues/{name}")
    cli("generate")
    assert re.search(r'harnez rate Grep 1 ".*"(.*)', agents(harnez))[1] == shown


def test_the_config_can_turn_the_rating_part_on_and_off(harnez, cli):
    harnez.configure("[rating]\nenabled = true")
    cli("generate")
    assert "HARNEZ_EXPECT_FAILURE=1" in agents(harnez)
    harnez.track()
    harnez.configure("[rating]\nenabled = false")
    cli("generate")
    assert "harnez rate" not in agents(harnez)


def test_check_exits_1_on_a_stale_block_and_writes_nothing(harnez, cli):
    assert block_problems(find_project()) == []
    choose(harnez, "human-gate")
    cli("generate")
    assert harnez.run("generate", "--check").returncode == 0
    choose(harnez, "direct-to-feedback")
    done = harnez.run("generate", "--check")
    assert (done.returncode, done.stderr.count("Run `harnez generate`")) == (1, 4)
    assert [problem.where for problem in block_problems(find_project())] == list(INSTRUCTIONS_FILES)
    assert "ask first" in agents(harnez)


def test_a_new_ticket_or_another_clones_name_leaves_the_block_current(
    harnez, cli, refused, monkeypatch
):
    harnez.track()
    cli("generate")
    harnez.write("issues/001-earlier.md")
    assert "Wrote" not in cli("generate")
    monkeypatch.chdir(clone := shutil.copytree(harnez.project, harnez.home / "ci"))
    assert "up to date" in cli("generate", "--check")
    (clone / "issues/117-rate-command.md").unlink()
    assert "out of date" in refused("generate", "--check")


def test_hand_written_text_symlinks_and_line_ends_stay(harnez, cli):
    path = harnez.write("AGENTS.md", b"Before.\r\n")
    (harnez.project / "CLAUDE.md").symlink_to("AGENTS.md")
    cli("generate")
    path.write_bytes(path.read_bytes() + b"After.")
    choose(harnez, "direct-to-feedback")
    cli("generate")
    cli("generate")
    data = path.read_bytes()
    assert re.fullmatch(rb"Before.\r\n\r\n<!-- harnez:begin.*end -->\r\nAfter.", data, re.DOTALL)
    assert (data.count(b"harnez:begin"), data.count(b"\n")) == (1, data.count(b"\r\n"))
    assert (harnez.project / "CLAUDE.md").is_symlink()


def test_broken_markers_affect_only_their_file(harnez, refused):
    harnez.write("AGENTS.md", "<!-- harnez:begin -->\nMine.\n")
    assert refused("generate").startswith("AGENTS.md:line 1 — the markers are broken")
    assert agents(harnez) == "<!-- harnez:begin -->\nMine.\n"
    assert (harnez.project / "CLAUDE.md").exists()
    assert "markers are broken" in refused("generate", "--check")


def test_a_symlink_out_of_the_project_is_not_written_through(harnez):
    outside = harnez.write(harnez.home / "notes", "Mine.\n")
    (harnez.project / "CLAUDE.md").symlink_to(outside)
    assert "CLAUDE.md:file — a symlink leads" in harnez.run("generate").stderr
    assert outside.read_text() == "Mine.\n"


def test_a_misspelt_policy_is_not_rendered_as_the_default(harnez, refused):
    choose(harnez, "direct")
    assert "feedback.policy" in refused("generate")
    assert not (harnez.project / "AGENTS.md").exists()


@pytest.mark.parametrize(("name", "folder"), [("GEMINI.md", ".gemini"), ("QWEN.md", ".qwen")])
@pytest.mark.parametrize("sign", ["{name}", "{folder}/settings.json", "../{folder}/settings.json"])
def test_a_hosts_file_is_written_only_where_it_is_used(harnez, cli, name, folder, sign):
    choose(harnez, "human-gate")
    cli("generate")
    assert not (harnez.project / name).exists()
    harnez.write(sign.format(name=name, folder=folder))
    assert block_problems(find_project()) == []
    cli("generate")
    assert "harnez:begin" in (harnez.project / name).read_text()


@pytest.mark.parametrize(
    ("name", "loaded", "has_copy"),
    [
        ("GEMINI.md", None, True),
        ("GEMINI.md", ["AGENTS.md", "GEMINI.md"], False),
        ("QWEN.md", None, False),
        ("QWEN.md", "QWEN.md", True),
    ],
)
def test_a_host_that_loads_the_common_file_too_gets_only_a_pointer(
    harnez, cli, name, loaded, has_copy
):
    folder = name.removesuffix(".md").lower()
    settings = json.dumps({"context": {"fileName": loaded}})
    path = harnez.write(f"../.{folder}/settings.json", settings)
    choose(harnez, "human-gate")
    cli("generate")
    text = (harnez.project / name).read_text()
    assert (text == agents(harnez), "section of AGENTS.md" in text) == (has_copy, not has_copy)
    path.unlink()  # Another clone's owner has other settings.
    assert block_problems(find_project()) == []
    choose(harnez, "direct-to-feedback")
    assert (name in [problem.where for problem in block_problems(find_project())]) == has_copy


@pytest.mark.parametrize(
    ("text", "has_own"),
    [
        ("@AGENTS.md\n", False),
        ("\ufeff# Claude\r\n\r\nSee @./AGENTS.md too.\r\n", False),
        ("@docs/agents.md\n", False),
        ("Write `see @AGENTS.md here` to import it.\n", True),
        ("```\n@AGENTS.md\n```\n", True),
        ("@other/AGENTS.md\n", True),
    ],
)
def test_a_file_that_imports_the_common_one_gets_no_second_copy(harnez, cli, text, has_own):
    harnez.write("docs/agents.md", "@../AGENTS.md")
    path = harnez.write("CLAUDE.md", text)
    choose(harnez, "human-gate")
    cli("generate")
    assert "ask first" in agents(harnez)
    assert (path.read_bytes() != text.encode()) == has_own
    assert block_problems(find_project()) == []


def test_a_copy_from_before_the_import_passes_the_check_and_is_then_removed(harnez, cli):
    choose(harnez, "human-gate")
    cli("generate")
    path = harnez.write("CLAUDE.md", f"@AGENTS.md\n{agents(harnez)}Mine.\n")
    assert block_problems(find_project()) == []
    cli("generate")
    assert path.read_text() == "@AGENTS.md\nMine.\n"
