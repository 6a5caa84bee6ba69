import json

import pytest


@pytest.fixture
def advice(cli):
    return lambda *flags: json.loads(cli("advise", *flags, "--format", "json"))


@pytest.fixture
def lines(advice):
    return lambda *flags: sorted(row["advice"] for row in advice(*flags))
