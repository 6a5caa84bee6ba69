import pytest

from harnez.daemon import instance
from tests.daemon.support import peek
from tests.hosts.claude_driver import bash, drive
from tests.scratch import eventually


@pytest.mark.clients
def test_a_real_session_launches_the_daemon_and_doctor_and_import_agree(harnez):
    harnez.ok("install", "claude-code")
    missing = ("Read", {"file_path": str(harnez.project / "missing.txt")})
    drive(harnez, [bash("echo hi"), missing], env={"HARNEZ_NO_DAEMON": None})
    assert eventually(instance.running)
    query = "SELECT tool || ' ' || outcome FROM calls WHERE model IS NOT NULL ORDER BY started_at"
    assert eventually(lambda: peek(harnez, query) == ["Bash ok", "Read failed"])
    assert "a hook last fired" in harnez.ok("doctor")
    assert harnez.ok("import").startswith("0 new calls")
