"""The measurements take too long to run here, but must not lose a name that they use."""

import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = sorted(
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in ROOT.glob("bench/**/*.py")
    if '__name__ == "__main__"' in path.read_text()
)


@pytest.mark.parametrize("name", MODULES)
def test_each_measurement_loads(name):
    assert callable(importlib.import_module(name).main)
