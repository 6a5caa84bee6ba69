"""A month of invented work. `python -m tests.dashboard.sample` makes docs/dashboard.png."""

import os
import random
import tempfile
import time
import uuid
from datetime import UTC, datetime

from tests.dashboard.serving import chromium, serving
from tests.failures.support import sign
from tests.reports.sessions import DAY, Agent
from tests.scratch import CHECKOUT, Scratch

TICKETS = ("112-refund-flow", "117-rate-limits", "121-invoice-export", "124-search-index")
HOSTS = (
    ("claude-code", "atlas-large", 0.7),
    ("claude-code", "atlas-small", 1.3),
    ("codex", "orion-2", 1.0),
    ("gemini", "vega-pro", 1.0),
)
NO_DRIVER = "ModuleNotFoundError: No module named 'psycopg'"
NO_CLIENT = "Error: Cannot find module './generated/client'"
BAD_REFUND = "FAILED tests/test_refunds.py::test_partial_refund - assert 1250 == 1249\n1 failed"
BAD_TYPE = "src/cart.ts(41,7): error TS2339: Property 'total' does not exist on type 'Cart'."
RULE_DAYS = 14


class _PaidAgent(Agent):
    """Each call has a model request of its own, and the context grows."""

    context_tokens = 18_000

    def call(self, *arguments, **seen):
        self.context_tokens += 900
        usage = {"request": f"{self.session.id}{self.clock}", "input_tokens": self.context_tokens}
        return super().call(*arguments, **usage, **seen)


def record_sample(scratch, days=30, sessions_a_day=6):
    dice = random.Random(7)
    for ticket in TICKETS:
        scratch.write(f"issues/{ticket}.md")
    since = datetime.fromtimestamp(time.time() - RULE_DAYS * DAY, UTC)
    scratch.write(
        ".harnez/lessons/rules/use-uv.md",
        f"---\nsignatures: [{sign('pytest', NO_DRIVER, 1, False).id}]\n"
        f"since: {since:%Y-%m-%dT%H:%M:%SZ}\n---\nRun tests with `uv run pytest`.\n",
    )
    for age in range(days, 0, -1):
        for _ in range(sessions_a_day):
            host, model, luck = dice.choices(HOSTS, (5, 3, 3, 1))[0]
            agent = _PaidAgent(
                str(uuid.UUID(int=dice.getrandbits(128))),
                ago=time.time() % DAY + (age - dice.uniform(0.3, 0.8)) * DAY,
                host=host,
                model=model,
                ticket=TICKETS[min(int((days - age) / days * 4), 3)],
            )
            _work(agent, dice, age, luck * (0.6 + age / 40))


def _work(agent, dice, age, risk):
    def rated(summary):
        return agent.rates(2, summary) if dice.random() > 0.12 + age / 55 else agent

    if dice.random() < (0.75 if age > RULE_DAYS else 0.04):
        agent.fails("pytest -q", NO_DRIVER, took=dice.uniform(6, 12))
        rated("ran outside the project's environment").runs("uv run pytest -q", took=19)
    for _ in range(dice.randint(4, 10)):
        for tool in dice.choices(("Read", "Grep"), (3, 1), k=dice.randint(1, 4)):
            agent.call(tool, took=0.05).waits(dice.uniform(0, 20))
        if dice.random() < 0.09 * risk:
            agent.call("Edit", "failed", took=0.02, error="String to replace not found in file.")
            rated("the file had changed since I read it")
        agent.edits().runs(dice.choice(("git diff", "git status", "ls src")), took=0.1)
        roll = dice.random() / risk
        if roll < 0.1:
            agent.fails("uv run pytest -q", BAD_REFUND, took=dice.uniform(8, 20))
            rated("refund rounds half a cent the wrong way").edits()
        elif roll < 0.17:
            agent.fails("npx tsc --noEmit", BAD_TYPE, took=dice.uniform(4, 9))
            rated("Cart.total was renamed").edits().runs("npx tsc --noEmit", took=7)
        elif roll < 0.2:
            agent.is_killed("npm run build")
            rated("the build needs more than a minute").runs("HTO=5m npm run build", took=84)
        elif roll < (0.42 if age < 7 else 0.22):
            agent.fails("npm test", NO_CLIENT, took=dice.uniform(10, 15))
            rated("the API client was not generated").runs("make generate", "npm test", took=5)
        if dice.random() < 0.2:
            hidden = "1 failed, 212 passed in 14.20s" if dice.random() < 0.15 else None
            agent.runs("uv run pytest -q 2>&1 | tail -20", took=15, suspect=hidden)
        else:
            agent.runs("uv run pytest -q", took=dice.uniform(8, 20))


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(folder)
        os.environ.clear()
        os.environ.update(scratch.env)
        os.chdir(scratch.project)
        record_sample(scratch)
        scratch.stats()  # Ingests the calls, which the first page would wait for.
        with serving(scratch) as link, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1280, "height": 800}, device_scale_factor=1.5
            )
            page.goto(link)
            page.locator(".chart[data-ready]").nth(2).wait_for()
            page.screenshot(path=CHECKOUT / "docs/dashboard.png", full_page=True)


if __name__ == "__main__":
    main()
