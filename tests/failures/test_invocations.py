from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.failures.invocations import invocations_of, is_same_job

BEFORE = st.lists(st.sampled_from(["cd api &&", "A=1", "echo $X;", "uv run", "env"]), max_size=1)
AFTER = st.lists(st.sampled_from(["tests", "-k", "'a b'", "$X", "| tail", "&& ls", "2>&1"]))
CLASSES = st.sampled_from(["usage", "test_failure", "other"])


@settings(max_examples=200)
@given(BEFORE, AFTER, CLASSES)
def test_a_command_does_its_own_job_and_its_help_does_not(before, after, failure_class):
    (ran,) = invocations_of(" ".join([*before, "pytest", *after]), "pytest", "/work")
    (asked,) = invocations_of(" ".join([*before, "pytest", "--help", *after]), "pytest", "/work")
    assert ran.program == "pytest"
    assert is_same_job(ran, ran, failure_class)
    assert not is_same_job(ran, asked, failure_class)


def test_a_program_that_is_only_mentioned_is_not_invoked():
    assert invocations_of("echo pytest; ls $(pytest --co)", "pytest", "/work") == []
