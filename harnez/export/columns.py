"""What may leave the machine. A column that is not listed here never does."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

from harnez.calls.digest import digest
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.store.sql import Connection, shipped_sql


@dataclass(frozen=True)
class Table:
    name: str
    """Of the table in `internal`, and of its folder in an export."""
    time: str
    facts: str
    """Columns that harnez fills itself, with numbers, ids or words of its own vocabulary."""
    names: str
    """Columns that someone else fills. Without text, a value must look like a name to leave."""
    texts: str
    rows: str = "true"
    row_hash: str = "row_hash"
    hashes: tuple[tuple[str, str], ...] = ()
    """Columns that only a Parquet file has: a name, and the SQL that makes it of a stored row."""

    def on_days(self, days: Collection[date]) -> str:
        """Return the condition for the rows of some UTC days. Its range lets a scan skip others."""
        start, end = f"TIMESTAMP '{min(days)}'", f"TIMESTAMP '{max(days)}' + INTERVAL 1 DAY"
        listed = ", ".join(f"'{day}'" for day in days)
        in_range = f"{self.time} >= {start} AND {self.time} < {end}"
        return f"{self.rows} AND {in_range} AND {self.time}::DATE IN ({listed})"

    def columns(self, include_text: bool) -> str:
        """Return a select list. Applying it twice gives the same rows as applying it once."""
        names, texts = self.names.split(), self.texts.split()
        if not include_text:
            names = [f"{_NAME_MACROS.get(n, f'name_only({n})')} AS {n}" for n in names]
            texts = [f"{_TEXT_MACROS.get(t, 'NULL')}::VARCHAR AS {t}" for t in texts]
        return ", ".join([*self.facts.split(), *names, *texts])


_NAME_MACROS = {
    "project": "project_only(project)",
    "model": "model_only(model)",
    "task": "task_only(task)",
    "failing_jobs": "jobs_only(failing_jobs)",
    "passed_jobs": "jobs_only(passed_jobs)",
    "failed_task": "task_only(failed_task)",
    "ticket": "ticket_only(ticket, project)",
}
_TEXT_MACROS = {"data": "counts_only(data)", "suspect": "fact_only(suspect)"}

CALLS = Table(
    "calls",
    time="started_at",
    facts="id started_at project_id call_type outcome exit_code timed_out timeout_s timeout_source "
    "duration_ms score rateable exit_masked signature failure_class aliases "
    "former_signatures adapter_version facts_version is_edit is_check recovery_ms resolution "
    "masked_result masked_evidence tokens cost_usd is_timed check_kind fix_kind origin "
    "is_pass check_result verdict cause was_listening output_chars carried_tokens is_waiting "
    "wait_kind",
    names="failing_jobs passed_jobs "
    "session_id subagent_id agent model project tool program ticket task host_call_id "
    "failed_task",
    texts="cwd command error signature_text suspect fix target fix_value",
    row_hash="row_hash + coalesce(carried_tokens, 0)",  # It changes in place.
    # A ticket's failure is resolved when the same command passes, in any later session.
    hashes=(("command_hash", "if(ticket IS NULL, NULL, hidden(command))"),),
)
RATINGS = Table(
    "ratings",
    time="rated_at",
    facts="id rated_at project_id score call_id",
    names="session_id agent project tool ticket",
    texts="summary",
)
EVENTS = Table(
    "events",
    time="make_timestamp(ts)",
    facts="id kind ts project_id status",
    names="session_id agent project tool",
    texts="data",
    rows="kind IN ('heartbeat', 'check')",
    row_hash="hash(id)",
)
TABLES = (CALLS, RATINGS, EVENTS)


def store_secret() -> str:
    """Return a secret that is derived from the store's key, and is never exported."""
    if secret := digest("export"):
        return secret
    problem = "it cannot be read or made, and an export needs it. Make the store writable."
    raise HarnezError(Instruction(paths.in_store(store_files.KEY), "file", problem))


def define_column_macros(db: Connection) -> None:
    """Define the SQL macros that `Table.columns` uses."""
    db.execute("SET VARIABLE secret = ?", [store_secret()])
    db.execute(shipped_sql("export/names"))
