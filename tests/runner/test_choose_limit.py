import pytest

from harnez.agent.exec_command import Request
from harnez.calls.context import ProjectContext
from harnez.runner.limits import choose_limit, native_limit
from tests.in_process import environment

LIMITS = '[exec]\nlimits = {true = "5s", "true a b" = "7s"}\n'
PROJECT, USER = '[exec]\ntimeout = "3m"\n', '[exec]\ntimeout = "4m"\n'
# A call's own timeout, and whether it runs in the background.
NONE, BACKGROUND = (None, False), (None, True)
TWO_SECONDS, TWO_MINUTES = (2, False), (120, False)


def limit_of(script, native):
    request = Request(["--", "bash", "-c", script])
    given = native_limit(*native, is_hosts=False)
    limit = choose_limit(request.command, request.markers, given, ProjectContext().settings)
    return limit.seconds, limit.source


@pytest.mark.parametrize(
    ("script", "native", "env", "project", "user", "limit"),
    [
        ("HTO=1m true", TWO_MINUTES, {"HTO": "5m"}, PROJECT, USER, (60, "prefix")),
        ("HARNEZ_TIMEOUT=9 true", NONE, {"HTO": "5m"}, "", "", (9, "prefix")),
        ("HARNEZ_TIMEOUT=1h HTO=90 true", NONE, {}, "", "", (90, "prefix")),
        ("HTO=5 true; HTO=1h30m true", NONE, {}, "", "", (5400, "prefix")),
        ("HTO=0 true; HTO=1h true", NONE, {}, PROJECT, "", (None, "prefix")),
        ("true", BACKGROUND, {"HTO": "5m", "HARNEZ_TIMEOUT": "1"}, "", "", (300, "prefix")),
        ("true", TWO_MINUTES, {}, PROJECT, USER, (120, "native")),
        ("true", BACKGROUND, {}, PROJECT, USER, (None, "native")),
        ("true", NONE, {"HTO": ""}, PROJECT, USER, (180, "repo")),
        ("true", NONE, {}, "[exec]\ntimeout = 0\n", USER, (None, "repo")),
        ("cd . && X=1 env ./true a b | cat", NONE, {}, LIMITS + PROJECT[7:], USER, (7, "repo")),
        ("true a", NONE, {}, "", LIMITS, (5, "user")),
        ("true; sh -c 'true a b'", NONE, {}, "", LIMITS, (7, "user")),
        ("echo true a b", NONE, {}, "", LIMITS, (60, "default")),
        ("true a b", NONE, {}, PROJECT, LIMITS, (180, "repo")),
        ("true a b", NONE, {}, "exec.limits.true = 3", LIMITS, (3, "repo")),
        ("true a b", TWO_SECONDS, {}, LIMITS, "", (2, "native")),
        ("true", NONE, {}, "exec.limits = {true = 3, make = 'soon'}", "", (3, "repo")),
        ("T=1; HTO=$T true", NONE, {}, "", USER, (240, "user")),
    ],
)
def test_the_first_limit_that_is_set_governs(harnez, script, native, env, project, user, limit):
    harnez.configure(project)
    harnez.configure_user(user)
    with environment(harnez.variables(env)):
        assert limit_of(script, native) == limit
