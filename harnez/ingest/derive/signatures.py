"""Give a failure its signature, and the ids that earlier rules gave it."""

from functools import lru_cache

from harnez.calls.call import Call
from harnez.failures.signatures import FailedCall, Signature, former_ids, sign
from harnez.ingest.derive.long_texts import whole

_MAX_CACHED_CHARS = 1000


def sign_failure(call: Call, error: str | None) -> None:
    command = whole(call.command)
    is_short = len(command or "") <= _MAX_CACHED_CHARS
    signature, former = (_signed_cached if is_short else _signed)(
        FailedCall(
            tool=call.tool,
            program=call.program,
            command=command if call.facts_version is None else None,
            error=error,
            exit_code=0 if call.masked_result == "failed" else call.exit_code,
            timed_out=call.outcome == "timeout",
            task=call.task,
            check_kind=call.check_kind,
        )
    )
    call.signature, call.signature_text, call.failure_class = signature
    call.former_signatures = former or None


def _signed(call: FailedCall) -> tuple[Signature, list[str]]:
    signature = sign(call)
    return signature, former_ids(call, signature)


_signed_cached = lru_cache(maxsize=4096)(_signed)
