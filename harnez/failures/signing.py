"""Give a failure its signature."""

from functools import lru_cache

from harnez.calls.call import Call
from harnez.calls.long_texts import whole
from harnez.failures.signatures import FailedCall, sign_and_blame

_MAX_CACHED_CHARS = 1000
_sign_cached = lru_cache(maxsize=4096)(sign_and_blame)


def sign_failure(call: Call) -> None:
    command = whole(call.command)
    is_short = len(command or "") <= _MAX_CACHED_CHARS
    signature, call.failed_task = (_sign_cached if is_short else sign_and_blame)(
        FailedCall(
            tool=call.tool,
            program=call.program,
            command=command if call.facts_version is None else None,
            error=call.error,
            exit_code=0 if call.masked_result == "failed" else call.exit_code,
            timed_out=call.outcome == "timeout",
            task=call.task,
            check_kind=call.check_kind,
        )
    )
    call.signature, call.signature_text, call.failure_class = signature
