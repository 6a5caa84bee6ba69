import pytest

from harnez.daemon import instance
from tests.daemon.support import peek
from tests.hosts.claude_driver import bash, drive
from tests.hosts.drivers import Codex, Copilot, Gemini
from tests.scratch import eventually

pytestmark = pytest.mark.clients


def test_a_real_session_launches_the_daemon_and_doctor_and_import_agree(harnez):
    harnez.ok("install", "claude-code")
    missing = ("Read", {"file_path": str(harnez.project / "missing.txt")})
    drive(harnez, [bash("echo hi"), missing], env={"HARNEZ_NO_DAEMON": "0"})
    assert eventually(instance.running)
    query = "SELECT tool || ' ' || outcome FROM calls WHERE model IS NOT NULL ORDER BY started_at"
    assert eventually(lambda: peek(harnez, query, wake=False) == ["Bash ok", "Read failed"])
    assert "a hook last fired" in harnez.ok("doctor")
    assert harnez.ok("import").startswith("0 new calls")


@pytest.mark.parametrize("driver", [Codex, Gemini, Copilot])
def test_each_other_host_launches_it_and_its_history_imports_by_path(harnez, driver):
    client = driver(harnez)
    harnez.ok("install", client.id)
    turns = [client.shell("echo hi"), client.shell("exit 3"), client.missing_file()]
    client.drive(turns, env={"HARNEZ_NO_DAEMON": "0"})
    assert eventually(instance.running)
    query = "SELECT outcome FROM calls ORDER BY started_at"
    assert eventually(lambda: peek(harnez, query) == ["ok", "failed", "failed"])
    assert "a hook last fired" in harnez.run("doctor").stdout
    for store, words in (("by-path", [client.home]), ("by-default", [])):
        env = {"HARNEZ_HOME": str(harnez.root / store)}
        assert harnez.ok("import", *words, env=env).startswith("3 new calls")
