"""Run a check in this process, and follow an instruction as its reader would."""

import json
import re

from click.testing import CliRunner

from harnez.cli.check import check


def violations(*arguments):
    done = CliRunner().invoke(
        check, ["--format", "json", *map(str, arguments)], catch_exceptions=False
    )
    found = json.loads(done.stdout)
    assert done.exit_code == (1 if found else 0)
    return found


def passed(*arguments):
    """Return the line that a passing check prints."""
    done = CliRunner().invoke(check, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout.strip()


def locations(found):
    return [f"{violation['path']}:{violation['field']}" for violation in found]


def first_option(violation):
    return re.search(r"one of: ([^,;]+)", violation["instruction"])[1]


def commands(violation):
    return re.findall(r"`([^`]+)`", violation["instruction"])


def commit_all(harnez):
    harnez.git("add", "-A")
    harnez.git("commit", "-qm", "Start", "--no-verify")
