import pytest

from harnez.failures.origins import origin


@pytest.mark.parametrize(
    ("ran_at", "first_failed_at", "first_passed_at", "edits", "expected"),
    [
        (10, 10, None, [], "preexisting"),
        (30, 10, None, [20], "preexisting"),
        (30, 30, 10, [20], "new"),
        (20, 20, 10, [20], "new"),  # It made the edit itself.
        (30, 30, None, [20], None),
        (30, 30, 25, [20], None),
        (30, 30, 25, [20, 40], None),
        (50, 30, 25, [20, 40], "new"),
    ],
)
def test_a_failure_is_new_only_if_its_check_passed_before_an_edit(
    ran_at, first_failed_at, first_passed_at, edits, expected
):
    assert origin(ran_at, first_failed_at, first_passed_at, edits) == expected
