"""harnez works from its wheel, away from the checkout, and so does the demo."""

import json
import sys
import sysconfig
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from harnez.core import launcher
from harnez.hosts.claude_code.plugin import PLUGIN
from tests.hosts.claude_code.samples import before, failure
from tests.scratch import BIN, CHECKOUT


def test_the_demo_shows_a_rated_and_an_unrated_failure_and_leaves_nothing(harnez):
    done = harnez.call("sh", CHECKOUT / "examples/demo.sh", BIN)
    assert done.returncode == 0
    assert "40.0% of calls" in done.stdout
    assert "50.0% of 2 rateable" in done.stdout
    assert not harnez.store.exists()


def test_the_wheel_works_from_a_path_with_spaces(harnez):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=harnez.root, versions=["standard"])
    venv = harnez.root / "it's a venv"
    harnez.call(sys.executable, "-m", "venv", "--without-pip", venv, check=True)
    (site,) = venv.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    # The dependencies are borrowed; a plain path does not bring the checkout along.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def installed(*arguments):
        return harnez.call(venv / "bin/python", "-m", "harnez", *arguments, check=True).stdout

    installed("install", "claude-code")
    assert list(site.glob("harnez/runner/__pycache__/child.*.pyc"))
    assert launcher.target()[1].startswith(str(site))
    plugin = Path(PLUGIN.folder())
    assert (plugin / ".claude-plugin/plugin.json").exists()
    hooks = json.loads((plugin / "hooks/hooks.json").read_text())["hooks"]

    def fire(event, payload):
        command = hooks[event][0]["hooks"][0]["command"]
        env = {"PATH": "/usr/bin:/bin"}
        return harnez.call("sh", "-c", command, input=json.dumps(payload), env=env).stdout

    assert "308000" in fire("PreToolUse", before(harnez, "HTO=5m make"))
    fire("PostToolUseFailure", failure(harnez, "make"))
    assert json.loads(installed("stats", "--format", "json"))[0]["failure_count"] == 1
