import pytest

from tests.checks.support import locations, violations

FRONT = "[[checks.frontmatter]]\nglob = "


@pytest.mark.parametrize(
    ("wrong", "says", "fixed"),
    [
        ('[checks.commit]\ntypes = ["a b"]', "Use one word", '[checks.commit]\ntypes = ["ab"]'),
        (
            '[checks.commit]\ntypes = ["a"]\narch_tag_types = ["b"]',
            '"b" is not in types. Add it there',
            '[checks.commit]\ntypes = ["a", "b"]\narch_tag_types = ["b"]',
        ),
        (
            "[checks.commit]\nignore = ['(']",
            "not a regular expression",
            "[checks.commit]\nignore = []",
        ),
        (f'{FRONT}"../*.md"', 'like "docs/**/*.md"', f'{FRONT}"docs/**/*.md"'),
        (f'{FRONT}"a"\nshema = "s"', "one of: schema", f'{FRONT}"a"\nschema = "s"'),
        (
            f'{FRONT}"a"\nvocabularies.meta.status = ["x"]',
            'like "meta.status"',
            f'{FRONT}"a"\nvocabularies."meta.status" = ["x"]',
        ),
    ],
)
def test_a_mistake_in_the_settings_is_reported_once_with_its_fix(harnez, wrong, says, fixed):
    harnez.write("s", "{}")
    for name in ("a", "docs/a.md"):
        harnez.write(name, "---\n---\n")
    harnez.configure(wrong)
    (violation,) = violations()
    assert violation["check"] == "config"
    assert says in violation["instruction"]
    harnez.configure(fixed)
    assert violations() == []


def test_a_config_that_does_not_parse_fails_every_check(harnez):
    harnez.configure("[checks.commit\n")
    for command in (["commit-msg", harnez.write("MSG", "Add it")], ["pairs"], ["frontmatter"], []):
        assert locations(violations(*command)) == [".harnez/config.toml:syntax"]


def test_staged_outside_git_is_a_mistake_in_the_arguments(harnez):
    done = harnez.run("check", "--staged")
    assert done.returncode == 2
    assert "Leave it out" in done.stderr
    assert harnez.ok("check") == "Passed: config.\n"


def test_a_misspelt_section_does_not_turn_a_check_off(harnez):
    harnez.configure('[check.commit]\ntypes = ["fix"]')
    done = harnez.run("check", "commit-msg", "-", input="keep the status")
    assert done.returncode == 1
    assert "Use one of: checks" in done.stderr
