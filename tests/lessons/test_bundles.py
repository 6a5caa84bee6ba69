import pytest

from harnez.core.errors import HarnezError
from harnez.lessons.bundles import build, ceiling, render, size


def test_each_reader_gets_what_it_needs_and_no_more(harnez, lessons):
    case = lessons.rule("for-all", "Everyone does this.", "all", trigger="When it rains.")
    lessons.rule("for-masters", "Masters do this.", "master")
    lessons.write("rules/unmarked.md", "Architects do this.\n")
    lessons.write("rules/old.md", "---\naudience: all\nstatus: retired\n---\nNobody does this.\n")
    lessons.write("rules/README.md", "About these rules.\n")
    harnez.ok("lessons", "build")
    master = lessons.read("generated/bundle-master.md")
    assert master.endswith("-->\n\n- Everyone does this.\n- Masters do this.\n")
    architect = lessons.read("generated/bundle-architect.md")
    for part in ("Everyone", "When it rains.", case, "Masters do", "Architects do"):
        assert part in architect
    assert "Nobody" not in architect
    assert "About these" not in architect


def test_the_order_in_which_rules_were_written_does_not_matter(lessons):
    builds = []
    for names in ("abc", "cab"):
        paths = [lessons.write(f"rules/{n}.md", f"---\naudience: all\n---\n{n}.") for n in names]
        builds.append(render(lessons.corpus))
        for path in paths:
            path.unlink()
    assert builds[0] == builds[1]
    assert builds[0]["master"].endswith("- a.\n- b.\n- c.\n")


def test_overflow_writes_nothing_and_says_by_how_much(harnez, lessons):
    lessons.rule("small", "Be brief.")
    build(lessons.corpus)
    lessons.rule("large", "é" * 100)
    needed = size(render(lessons.corpus)["master"])
    harnez.write("CLAUDE.md", "x" * 1000)
    harnez.configure(f'[lessons]\nbudget = {needed + 999}\ndoctrine = ["CLAUDE.md"]')
    before = lessons.files()
    done = harnez.run("lessons", "build")
    assert (done.returncode, lessons.files()) == (1, before)
    assert f"{needed} bytes, 1 over the ceiling of {needed - 1} " in done.stderr
    assert "large (203), small (12). [.harnez/config.toml]" in done.stderr
    harnez.write("CLAUDE.md", "x" * 999)
    build(lessons.corpus)
    assert (lessons.folder / "generated/bundle-master.md").stat().st_size == needed


def test_doctrine_counts_each_file_once_and_never_the_bundle(harnez, lessons):
    harnez.configure('[lessons]\ndoctrine = ["AGENTS.md", "CLAUDE.md", ".claude/rules/*.md"]')
    (harnez.project / "CLAUDE.md").symlink_to(harnez.write("AGENTS.md", "x" * 100))
    harnez.write(".claude/rules/style.md", "x" * 20)
    build(lessons.corpus)
    harnez.ok("lessons", "link", "--class", "master")
    assert ceiling(lessons.corpus).bytes == 30_000 - 120


def test_a_missing_doctrine_file_does_not_raise_the_ceiling_silently(harnez, lessons):
    harnez.configure('[lessons]\ndoctrine = ["CLAUD.md"]')
    with pytest.raises(HarnezError, match=r'"CLAUD\.md" is not a file'):
        build(lessons.corpus)


def test_check_fails_on_a_stale_bundle_and_writes_nothing(harnez, lessons):
    lessons.rule()
    with pytest.raises(HarnezError, match="is missing"):
        build(lessons.corpus, check=True)
    build(lessons.corpus)
    master = "generated/bundle-master.md"
    lessons.write(master, lessons.read(master).replace("\n", "\r\n"))
    harnez.ok("lessons", "build", "--check")
    lessons.rule("another", audience="agent")
    before = lessons.files()
    done = harnez.run("lessons", "build", "--check")
    assert (done.returncode, lessons.files()) == (1, before)
    assert done.stderr.startswith(".harnez/lessons/generated/bundle-architect.md:file — it does")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\naudience: masters\n---\nDo.", "audience — .* Use one of: master, "),
        ("---\nstatus: gone\n---\nDo.", "status — "),
        ("---\nsignatures: [pytest]\n---\nDo.", "is not a signature"),
        ("---\ncases: {a: b}\n---\nDo.", "must be a list"),
        ("---\nsince: May\n---\nDo.", "is not a date"),
        ("---\naudience: all\n---\n", "there is no rule"),
        ("---\naudience: all\nDo.", "never closed"),
        ("<<<<<<< HEAD\nDo.\n=======\nDon't.\n>>>>>>> theirs\n", "merge conflict"),
        ("x" * (1 << 20) + "x", "larger than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_rule_stops_the_build_rather_than_drop_out(lessons, text, message):
    lessons.write("rules/bad.md", text)
    with pytest.raises(HarnezError, match=message):
        build(lessons.corpus)
    assert not (lessons.folder / "generated").exists()


def test_a_bundle_that_is_a_symlink_does_not_overwrite_its_target(lessons):
    case = lessons.rule()
    before = lessons.files()
    (lessons.folder / "generated").mkdir()
    (lessons.folder / "generated/bundle-master.md").symlink_to(f"../cases/{case}.md")
    with pytest.raises(HarnezError, match="symlink"):
        build(lessons.corpus)
    assert before.items() <= lessons.files().items()
