import pytest

from harnez.failures.errors.traits import Traits, traits_of
from tests.failures.test_output import result


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Failure: the cart is empty", Traits("message", True, True)),
        ("12:00:01 [FATAL] the cart is empty", Traits("message", True, True)),
        ("cart.shop:3: price error : too low", Traits("message", True, True, True)),
        ("shopc: cart.shop:3:1: a price is in pence", Traits("message", has_place=True)),
        ("the cart cannot be empty", Traits("message", is_troubled=True)),
        ("error: deprecated option", Traits("message", True, True)),
        ("warning: lookup failed: using a copy", Traits("warning", is_troubled=True)),
        ("Copied src/errors.py", Traits("message")),
        ("Mail is disabled, as it has no key", Traits("warning", is_troubled=True)),
        ("cart.shop:3:1: warning: a price is in pence", Traits("warning", has_place=True)),
        ("shopc: compilation stopped due to 2 previous errors", Traits("conclusion")),
        ("2 specs, 1 failure", Traits("conclusion")),
        ("2 specs, 0 failures", Traits("aside")),
        ("ok 1 fails with an error", Traits("aside")),
        ("hint: an error here is usual", Traits("aside")),
    ],
)
def test_a_line_is_described_without_knowing_its_program(line, expected):
    assert traits_of(line) == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("shopc a | tail", "cart.shop:3:1: a price is in pence", "failed"),
        ("shopc a | tail", "Reading a\nAborted with 1 warning in strict mode!", "failed"),
        ("shopc a | tail", "\u2502 Error: the cart is empty\n\u2502 Fill it.", "failed"),
        ("shopc a | tail", "no price list found", "failed"),
        ("shopc a | tail", "cart.shop:3:1: warning: a price is not used", None),
        ("shopc a | tail", "no changes found", None),
        ("shopc a | tail", '<suite errors="0">\n<error/>\n</suite>', None),
        ("shopc a | grep ERROR", "2026-01-01 12:00:01 ERROR the cart is empty", None),
        ("shopc a | grep old || echo 'no old tables found'", "no old tables found", None),
        ("cat a.log | tail", "cart.shop:3:1: a price is not valid", None),
    ],
)
def test_an_unknown_programs_failure_is_found_behind_a_pipe(command, output, expected):
    assert result(command, output) == expected
