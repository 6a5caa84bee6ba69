"""The text of the generated block. Every session loads it, so tests limit its size."""

from harnez.feedback.github import find_template
from harnez.feedback.settings import FeedbackSettings, github_repository

_REPORT = (
    "`harnez feedback report --kind bug|improvement|question "
    '--severity low|medium|high|critical --summary "ONE LINE" --body "DETAILS"`'
)
_POLICIES = {
    "human-gate": (
        "tell the person and ask first whether to file it. Write nothing unasked. After a yes, "
        f"run {_REPORT} with `--approved`."
    ),
    "direct-to-feedback": (
        f"file it at once with the `harnez_feedback` tool. Without MCP, run {_REPORT}."
    ),
    "direct-to-github": (
        "file it at once at {tracker}: fill in the `bug_report` template (`{template}`) and run "
        '`gh issue create{repository} --title "ONE LINE" --body "FILLED TEMPLATE"`.'
    ),
}

_FEEDBACK = """\
<!-- Written by `harnez generate`; edits here are overwritten. -->
## Feedback

When you find a bug, a gap or an open question outside your task, {policy}

Feedback entries live in `{folder}/`. Never create ad-hoc tracking files (`bugs.md`, \
`ISSUES.md`, `TODO-agent.md`).
"""

_RATING = """
## Rating tool calls

When a tool call fails or misses its aim, rate it at once. Rate no other call.

    harnez rate TOOL SCORE "SUMMARY" [TICKET]
    harnez rate Grep 1 "search missed the target, wrong file"{ticket}

- SCORE: 1 is useless, 3 is partial, 5 is flawless.
- Run `harnez rate --ok` only in answer to a `harnez tip:` that asks for it.
- Declare an expected failure beforehand, never afterwards. Put the marker first: \
`HARNEZ_EXPECT_FAILURE=1 pytest -k new_test`. Second best: `cmd || echo "failed as expected"`.
- Where harnez says that shell calls have a time limit, set it with a prefix: \
`HTO=10m make test`; `HTO=0` is no limit. The first that is set wins: `HTO`, the tool's own \
timeout or background setting, `exec.timeout` in the project's config, then the user's, 60s.
"""


def render_block(settings: FeedbackSettings, ticket: str | None) -> str:
    """Return the block's text. `ticket` goes into the worked example."""
    tracker = settings.tracker if settings.policy == "direct-to-github" else None
    repository = github_repository(tracker)
    policy = _POLICIES[settings.policy].format(
        tracker=tracker or "this repository's GitHub issues",
        repository=f" --repo {repository}" if repository else "",
        template=settings.display_path(find_template(settings.project)),
    )
    text = _FEEDBACK.format(policy=policy, folder=settings.configured.dir.rstrip("/"))
    if settings.tracked:
        text += _RATING.format(ticket=f" {ticket}" if ticket else "")
    return text
