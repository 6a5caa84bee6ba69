"""Ask the agent to rate a failure, less and less often while it does not."""

import os

from harnez.agent.state import SessionState, remember
from harnez.agent.tips.failure import MAX_CALLS_APART, Failure, has_passed_since
from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.core.hashing import short_hash
from harnez.core.launcher import typed_name
from harnez.core.text import printable, shell_quote
from harnez.shell.markers import TICKET, markers_in_text

_MAX_IGNORED_TIPS = 3
"""Tips that may go unanswered before they thin out."""
_MAX_DOUBLINGS = 5
_PARALLEL_MICROSECONDS = 1_000_000


def rating_tips(failure: Failure, state: SessionState, *, later: bool) -> list[str]:
    """Return the request to rate a failure, if one is due. With `later` it waits in `state`."""
    if _was_failing_already(failure, state):
        return []
    if state.withheld_tips < _tips_to_withhold(state.ignored_tips):
        state.withheld_tips += 1
        return []
    ref, earlier = failure.call.id, state.last_tip
    siblings = _parallel_calls(failure, state)
    follows_sibling = earlier is not None and earlier["ref"] in siblings
    state.withheld_tips = 0
    if not follows_sibling:
        state.ignored_tips += 1
    state.last_tip = {
        "ref": ref,
        "tool": failure.call.tool,
        "at": failure.at,
        "named_the_call": later or bool(siblings),
    }
    ticket = _ticket(failure) or state.ticket
    tool, requests = failure.call.tool, []
    if later:
        which = f"the earlier failure of {failure.call.name}"
        state.waiting_request = _request(which, tool, ticket, ref)
    else:
        requests.append(_request("that failure", tool, ticket, ref if siblings else None))
    if earlier and follows_sibling and not earlier["named_the_call"]:
        requests.append(_request("the failure before it", tool, ticket, earlier["ref"]))
    return requests


def _request(which: str, tool: str, ticket: str | None, call: str | None) -> str:
    words = [typed_name(), "rate", shell_quote(tool), '<1-5> "<what went wrong>"']
    if ticket:
        words.append(shell_quote(ticket))
    if call:
        words += ["--call", call]
    return printable(f"rate {which} (1 useless, 3 partial, 5 flawless): {' '.join(words)}")


def _ticket(failure: Failure) -> str | None:
    """Return the ticket that the command's marker, the environment or the branch names."""
    context, command = failure.context, failure.seen.get("command")
    if named := (command and markers_in_text(command).ticket) or os.environ.get(TICKET):
        return context.ticket(named)
    branch = context.project.branch
    return branch and context.branch_ticket(branch)


def _tips_to_withhold(ignored: int) -> int:
    """Return 0 at first, then 1, 3, 7 and so on."""
    doublings = min(max(ignored - _MAX_IGNORED_TIPS + 1, 0), _MAX_DOUBLINGS)
    return (1 << doublings) - 1


def _was_failing_already(failure: Failure, state: SessionState) -> bool:
    call = failure.call
    key = call.digest or short_hash(call.tool, call.error or "")
    last = state.last_failures.get(key)
    remember(state.last_failures, key, {"at": failure.at, "calls": state.calls})
    if last is None or state.calls - last["calls"] > MAX_CALLS_APART:
        return False
    return not has_passed_since(failure, call.digest, last["at"])


def _parallel_calls(failure: Failure, state: SessionState) -> list[str]:
    """Return the ids of the calls to the same tool that were made alongside this one."""
    others = failure.host.hooks.same_turn(failure.hook, failure.seen)
    if others is not None:
        session = Session(failure.host.id, failure.hook.session_id)
        return [call_id(session, other) for other in others]
    # The host does not say, so two calls were parallel if they all but overlapped.
    earlier, began = state.last_tip, failure.call.started_at
    if (
        earlier
        and earlier["tool"] == failure.call.tool
        and earlier["at"] > began - _PARALLEL_MICROSECONDS
    ):
        return [earlier["ref"]]
    return []
