"""Background sessions have the environment of the first one."""

import json

import pytest

from tests.daemon.support import session_start

pytestmark = pytest.mark.needs_linux


@pytest.mark.parametrize(
    ("inherited", "is_told"),
    [
        ({"CLAUDE_JOB_DIR": "job", "HARNEZ_DISABLE": "1"}, True),
        ({"CLAUDE_JOB_DIR": "job"}, False),
        ({"HARNEZ_DISABLE": "1"}, False),
    ],
)
def test_a_session_is_told_when_it_may_be_disabled_by_another(harnez, inherited, is_told):
    client = "CLAUDE_PID=$$ HARNEZ_DISABLE=1 harnez hook claude-code; :"
    payload = json.dumps(session_start(harnez, "one"))
    done = harnez.call("sh", "-c", client, env=inherited, input=payload)
    assert ("harnez is off in every background session" in done.stdout) == is_told
