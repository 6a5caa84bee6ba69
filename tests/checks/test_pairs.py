import os
import time

import jupytext
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.checks.support import commands, commit_all, locations, passed, violations


def save(harnez, *paths, code="x = 1", formats="ipynb,md"):
    """Save one notebook under each path; the files come out newer than any saved before."""
    for older in harnez.project.glob("[!.]*.*"):
        os.utime(older, (time.time() - 60,) * 2)
    cells = [new_markdown_cell("# Title\n\n\nText"), new_code_cell(code)]
    metadata = {"kernelspec": {"name": "python3", "language": "python", "display_name": "P"}}
    if formats:
        metadata["jupytext"] = {"formats": formats}
    for path in paths:
        text = jupytext.writes(new_notebook(cells=cells, metadata=metadata), path.split(".")[-1])
        harnez.write(path, text)


def follow(harnez, violation):
    harnez.call("sh", "-c", commands(violation)[-1], check=True)


@pytest.fixture(autouse=True)
def repository(harnez):
    harnez.git("init", "-q")


@pytest.mark.parametrize(("present", "missing"), [("a b.ipynb", "a b.md"), ("a.md", "a.ipynb")])
def test_a_missing_half_is_written_by_the_suggested_command(harnez, present, missing):
    save(harnez, present)
    (violation,) = found = violations("pairs")
    assert locations(found) == [f"{missing}:file"]
    follow(harnez, violation)
    assert violations("pairs") == []


@pytest.mark.parametrize(("text", "formats"), [("a.md", "ipynb,md"), ("a.py", "ipynb,py:percent")])
def test_files_that_differ_agree_after_the_suggested_command(harnez, text, formats):
    save(harnez, "a.ipynb", text, formats=formats)
    assert passed("pairs") == "Passed: pairs (2 files)."
    save(harnez, text, code="x = 2", formats=formats)
    (violation,) = found = violations("pairs")
    assert locations(found) == [f"{text}:cells"]
    assert "differs from a.ipynb" in violation["instruction"]
    follow(harnez, violation)
    assert violations("pairs") == []
    assert "x = 2" in (harnez.project / "a.ipynb").read_text()


@pytest.mark.parametrize(("edited", "other"), [("a.md", "a.ipynb"), ("a.ipynb", "a.md")])
def test_the_only_edit_is_kept_though_the_other_half_was_saved_later(harnez, edited, other):
    save(harnez, "a.ipynb", "a.md")
    commit_all(harnez)
    save(harnez, edited, code="x = 2")
    save(harnez, other)  # As after running the notebook: new bytes, and the same cells.
    (violation,) = violations("pairs")
    assert f"only {edited} was edited" in violation["instruction"]
    follow(harnez, violation)
    assert violations("pairs") == []
    assert "x = 2" in (harnez.project / other).read_text()


@pytest.mark.parametrize("flags", [[], ["--staged"]])
def test_when_both_halves_were_edited_the_advice_keeps_both_edits(harnez, flags):
    save(harnez, "a.ipynb", "a.md")
    commit_all(harnez)
    save(harnez, "a.md", code="in_text = 1")
    save(harnez, "a.ipynb", code="in_notebook = 1")
    harnez.git("add", "-A")
    (violation,) = violations("pairs", *flags)
    assert "both were edited since the last commit" in violation["instruction"]
    difference = harnez.call("sh", "-c", commands(violation)[0]).stdout
    assert {"-in_notebook = 1", "+in_text = 1"} <= set(difference.splitlines())
    save(harnez, "a.md", code="in_text = in_notebook = 1")
    follow(harnez, violation)
    assert violations("pairs", *flags) == []
    assert "in_text = in_notebook" in (harnez.project / "a.ipynb").read_text()


@pytest.mark.parametrize("flags", [[], ["--staged"]])
@pytest.mark.parametrize("committed", [True, False])
def test_half_a_staged_pair_passes_after_the_suggested_command(harnez, flags, committed):
    if committed:
        save(harnez, "a.ipynb", "a.md")
        commit_all(harnez)
    save(harnez, "a.ipynb", "a.md", code="x = 2")
    assert violations("pairs", *flags) == []
    harnez.git("add", "a.md")
    (violation,) = found = violations("pairs", *flags)
    assert locations(found) == ["a.ipynb:staged"]
    follow(harnez, violation)
    assert violations("pairs", *flags) == []


def test_deleting_half_a_pair_fails_and_deleting_both_passes(harnez):
    save(harnez, "a.ipynb", "a.md")
    commit_all(harnez)
    harnez.git("rm", "-q", "a.md")
    assert locations(violations("pairs", "--staged")) == ["a.md:file"]
    harnez.git("rm", "-q", "a.ipynb")
    assert violations("pairs", "--staged") == []


def test_ignored_excluded_and_unlinked_files_are_left_alone(harnez):
    harnez.write(".gitignore", "a.ipynb\n")
    harnez.configure('[checks.pairs]\nexclude = ["old/"]\n')
    save(harnez, "a.md", "old/b.ipynb")
    save(harnez, "alone.ipynb", formats=None)
    harnez.write("alone.md", "---\ntitle: jupytext: a: guide\n---\n")
    harnez.write("tool.py", 'print("jupytext: ok")\n')
    harnez.git("add", "-A")
    assert violations("pairs") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("jupytext.toml", '[formats]\n"notebooks/" = "ipynb"\n"scripts/" = "py:percent"\n'),
        ("pyproject.toml", '[tool.jupytext]\nformats = "notebooks///ipynb,scripts///py:percent"\n'),
        (".jupytext.yml", "formats: notebooks///ipynb,scripts///py:percent\n"),
    ],
)
def test_jupytexts_own_config_links_files(harnez, name, content):
    harnez.write(name, content)
    harnez.write("scripts/plain.py", "print(1)\n")
    save(harnez, "notebooks/a.ipynb", formats=None)
    assert locations(violations("pairs")) == ["scripts/a.py:file"]
    save(harnez, "scripts/a.py", formats=None)
    assert violations("pairs") == []


def test_a_repositorys_python_config_is_not_run(harnez):
    harnez.write(".jupytext.py", "open('ran', 'w').close()\n")
    save(harnez, "a.ipynb", formats=None)
    assert violations("pairs") == []
    assert not (harnez.project / "ran").exists()


def test_a_pair_cannot_lead_out_of_the_project(harnez):
    save(harnez, "a.ipynb", formats="ipynb,..//md")
    assert locations(violations("pairs")) == ["a.ipynb:jupytext.formats"]
    save(harnez, "a.ipynb", "a.md", formats="ipynb,md")
    assert violations("pairs") == []


def test_a_damaged_notebook_passes_once_it_is_restored(harnez):
    save(harnez, "a.ipynb", "a.md")
    commit_all(harnez)
    harnez.write("a.ipynb", "<<<<<<< HEAD\n")
    assert locations(violations("pairs")) == ["a.ipynb:file"]
    harnez.git("restore", "a.ipynb")
    assert violations("pairs") == []


def test_a_file_saved_on_windows_still_agrees(harnez):
    save(harnez, "a.ipynb", "a.md")
    for path in harnez.project.glob("a.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert violations("pairs") == []


def test_without_jupytext_the_extra_is_named(monkeypatch):
    with monkeypatch.context() as without:
        without.setattr("harnez.cli.check.find_spec", lambda name: None)
        assert commands(violations("pairs")[0]) == ["uv tool install '.[notebooks]'"]
    assert violations("pairs") == []
