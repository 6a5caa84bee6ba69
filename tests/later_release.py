"""A copy of harnez with some changes, standing for a later release that finds today's store."""

import shutil
import sys

from harnez.core.versions import DERIVATION_VERSION
from tests.scratch import CHECKOUT, Scratch


class LaterRelease(Scratch):
    """It shares the home and project of `harnez`."""

    def __init__(self, harnez, folder=None):
        vars(self).update(vars(harnez))
        self.folder = folder or harnez.root / "later"
        for name in ("harnez", "sql", "hooks"):
            # With its bytecode, but for what another process is still writing.
            drafts = shutil.ignore_patterns("*.pyc.*")
            shutil.copytree(CHECKOUT / name, self.folder / name, ignore=drafts)
        self.argv = [sys.executable, "-I", "-S", self.folder / "harnez/entry.py"]

    def run(self, *arguments, **options):
        return self.call(*self.argv, *arguments, **options)

    def add(self, module, code):
        with (self.folder / "harnez" / module).open("a") as file:
            file.write(f"\n{code}\n")
        return self

    def with_new_rules(self):
        """`helper` is a wrapper now, and every signature has another text."""
        self.add("core/versions.py", f"DERIVATION_VERSION = {DERIVATION_VERSION + 1}")
        self.add("shell/programs.py", '_BY_NAME["helper"] = Program(wraps="")')
        return self.add("failures/signatures.py", NEW_SIGNATURES)

    def with_new_adapter(self):
        """Claude Code's exit code 3 means `cancelled` now, and its model has another name."""
        return self.add("hosts/claude_code/transcript.py", NEW_ADAPTER)


NEW_SIGNATURES = """
def _later(call, _sign=sign_and_blame):
    from harnez.core.hashing import short_hash
    old, task = _sign(call)
    text = f"{call.program or call.tool} says {old.text.partition(': ')[2]}"
    return Signature(short_hash(text), text, old.failure_class), task
sign_and_blame = _later
"""
NEW_ADAPTER = """
def _read(line, state, read=HISTORY.read):
    for seen in read(line, state):
        if seen.get("exit_code") == 3:
            seen["status"] = "cancelled"
        if seen.get("model"):
            seen["model"] = "renamed"
        yield seen
HISTORY.read, HISTORY.version = _read, HISTORY.version + 1
"""
