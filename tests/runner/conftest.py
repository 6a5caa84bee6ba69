import pytest

from tests.runner.as_on_macos import can_hide_proc, like_macos_shared


@pytest.fixture(params=["native", "like-macos"])
def each_platform(request, harnez):
    """Runs a test a second time, with /proc hidden. `needs_linux` marks one that cannot."""
    if request.param == "like-macos":
        if not can_hide_proc() or request.node.get_closest_marker("needs_linux"):
            pytest.skip("needs a /proc to hide, and a test that can do without")
        like_macos_shared(harnez)
