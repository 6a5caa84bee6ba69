"""Give each failure its signature, and the ids that earlier rules gave it."""

from functools import lru_cache

from harnez.signatures import FailedCall, former_ids, sign
from harnez.store.sql import Connection, Row, put_rows

_FAILURES = """
    SELECT
        id, tool, program, if(facts_version IS NULL, command, NULL), coalesce(error, suspect),
        if(masked_result = 'failed', 0, exit_code), outcome = 'timeout', task
    FROM merged WHERE internal.is_any_failure(outcome, masked_result)
"""
_COLUMNS = {
    **dict.fromkeys(("id", "signature", "signature_text", "failure_class"), "VARCHAR"),
    "former_signatures": "VARCHAR[]",
}


def sign_failures(db: Connection) -> None:
    """Fill the temporary table `signed`, from `merged`."""
    failures = db.execute(_FAILURES).fetchall()
    rows = [{"id": call_id, **_signed(FailedCall(*call))} for call_id, *call in failures]
    put_rows(db, "signed", _COLUMNS, rows)


@lru_cache(maxsize=4096)
def _signed(call: FailedCall) -> Row:
    signature = sign(call)
    return {
        "signature": signature.id,
        "signature_text": signature.text,
        "failure_class": signature.failure_class,
        "former_signatures": former_ids(call, signature) or None,
    }
