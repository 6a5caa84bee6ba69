"""What to tell the agent when a call has failed."""

from harnez.agent.tips.failure import Failure
from harnez.agent.tips.origin import origin_tip
from harnez.agent.tips.rating import rating_tips
from harnez.agent.tips.recall import recall_tip
from harnez.agent.tips.repeats import count_repeats, repeat_tip
from harnez.agent.tips.rules import rule_tip
from harnez.agent.tips.state import SessionState


def failure_tips(failure: Failure, state: SessionState) -> list[str]:
    """Suggest a known fix on the first failure, and warn when the same failure repeats."""
    from harnez.failures.signatures import Signature

    state.end_quiet()
    if not failure.context.settings["tips.enabled"]:
        return []
    call = failure.call
    signature = Signature(call.signature or "", call.signature_text or "", call.failure_class or "")
    times = count_repeats(failure, signature.id, state)
    lines = [
        rule_tip(failure.context, signature),
        recall_tip(failure, signature.id) if times == 1 else repeat_tip(times),
        origin_tip(failure, signature.id, state),
    ]
    if failure.context.tracked and not failure.is_hidden:
        lines += rating_tips(failure, state)
    return [line for line in lines if line]
