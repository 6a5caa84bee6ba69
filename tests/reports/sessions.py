"""Write down what an agent did, call by call, in the scratch store's journal."""

import time

from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.sessions import Session
from harnez.core.hashing import random_id
from harnez.ingest.access import reading
from harnez.journal import writer
from harnez.store.sql import select

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
BAD_TOTAL = "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed in 0.1s"
DAY = 86_400


class Agent:
    """Each call starts five seconds after the last one ended."""

    def __init__(self, session=None, *, ago=3600, cwd=None, host="claude-code", **always):
        self.session = Session(host, session or random_id())
        self.context = ProjectContext(cwd and str(cwd))
        self.clock = time.time() - ago
        self.always = always

    def call(self, tool, status="ok", *, took=1, suspect=None, **seen):
        began, self.clock = self.clock, self.clock + took + 5
        times = {"started_at": int(began * 1e6), "ended_at": int(began * 1e6) + int(took * 1e6)}
        seen = {"host_call_id": random_id(), "tool": tool, "status": status, **times, **seen}
        event = call_event({**self.always, **seen}, self.context, self.session, "hook")
        writer.append({**vars(event), "suspect": suspect})
        self.last = event.ref
        return self

    def runs(self, *commands, **seen):
        for command in commands:
            self.call("Bash", command=command, exit_code=0, **seen)
        return self

    def fails(self, command, error=NO_YAML, *, exit_code=1, **seen):
        return self.call(
            "Bash", "failed", command=command, error=error, exit_code=exit_code, **seen
        )

    def is_killed(self, command, limit=60, source="default"):
        limits = {"took": limit, "timeout_s": limit, "timeout_source": source}
        return self.call("Bash", "timeout", command=command, exit_code=124, **limits)

    def edits(self):
        return self.call("Edit", took=0.02)

    def waits(self, seconds):
        self.clock += seconds
        return self

    def rates(self, score, summary):
        event = self.context.new_event("rating", self.session, "rate")
        rating = {"tool": "Bash", "score": score, "summary": summary, "target": self.last}
        writer.append({**vars(event), **rating, "ts": int((self.clock - 1) * 1e6)})
        return self


def query(text, *parameters):
    with reading() as db:
        return select(db, text, parameters)
