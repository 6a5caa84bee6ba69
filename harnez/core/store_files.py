"""Every file in the store: what it holds, how long it stays, and who must look after it.

Clean-up, backup, `forget` and docs/reference/files.md all work from `ALL`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Removal = Literal[
        "kept",  # It holds nothing about a session or a project.
        "rebuilt",  # It is written again from the events that remain.
        "journal lines",
        "event lines",
        "log lines",
        "by session",
        "registry entries",
        "by day",  # Only `prune` takes it: it holds hashes, and is named for its day.
        "deleted",
        "if abandoned",
    ]

DAY = 86400
ALL: list[StoreFile] = []


class StoreFile:
    """One kind of file in the store.

    `name` is its file or folder. `patterns` match its files, from the store's top.
    `max_age` is the seconds after its last change at which the daily clean-up deletes a file.
    `removal` is what `forget` and `prune` do with it.
    """

    def __init__(
        self,
        name: str,
        patterns: str = "",
        *,
        holds: str,
        version: str = "Private",
        kept: str = "",
        max_age: int | None = None,
        in_backup: bool = False,
        removal: Removal,
    ) -> None:
        self.name = name
        self.patterns = patterns.split() or [name]
        self.holds = holds
        self.version = version
        self.kept = f"{max_age // DAY} days after its last change" if max_age else kept
        self.max_age = max_age
        self.in_backup = in_backup
        self.removal = removal
        ALL.append(self)


DATABASE = StoreFile(
    "harnez.duckdb",
    holds="Events, the calls and ratings derived from them, and how far each file has been read",
    version="3, in `internal.meta`",
    kept="Until pruned or forgotten",
    in_backup=True,
    removal="rebuilt",
)
JOURNAL = StoreFile(
    "journal",
    "journal/*.jsonl",
    holds="Events as commands and hooks wrote them",
    version="1, as `v` in each line",
    kept="Until ingested, then for 7 days or up to 64 MB",
    removal="journal lines",
)
NOTES = StoreFile(
    "notes",
    "notes/*.jsonl",
    holds="Each project's corrections that wait to become lessons",
    version="1, as `v` in each line",
    kept="Until pruned or forgotten",
    in_backup=True,
    removal="event lines",
)
TOMBSTONES = StoreFile(
    "forgotten.json",
    holds="What was pruned and forgotten, as hashes and times",
    version="1, as `version`",
    kept="Always",
    in_backup=True,
    removal="kept",
)
INSTALLS = StoreFile(
    "installs.json",
    holds="Where harnez is installed, and what it added there",
    version="1, as `version`",
    kept="Always",
    removal="kept",
)
KEY = StoreFile(
    "key",
    holds="The key with which commands are hashed",
    version="32 random bytes",
    kept="Always",
    in_backup=True,
    removal="kept",
)
SESSION_REGISTRY = StoreFile(
    "transcripts",
    "transcripts/*",
    holds="Where each session writes its transcript, and when it ran with harnez disabled",
    version="Lines of five fields",
    kept="Until the session has been over for 30 days, and its transcripts are ingested or gone. "
    "That of a session that ran disabled stays, to keep it out of an import",
    in_backup=True,
    removal="registry entries",
)
RECALL = StoreFile(
    "recall",
    "recall/*.json",
    holds="Each project's known fixes, flaky checks and advice, for hooks",
    version="1, as `version`",
    kept="As long as the database has those failures",
    removal="rebuilt",
)
PROJECTS = StoreFile(
    "projects",
    holds="The id of each known checkout's project, for hooks and `--here`",
    kept="As long as the database has those projects",
    removal="rebuilt",
)
OTLP = StoreFile(
    "otlp",
    "otlp/*/*.ids",
    holds="The ids that each OpenTelemetry receiver has accepted",
    version="That of `state.json` beside it",
    kept="Until pruned",
    removal="by day",
)
OTLP_STATE = StoreFile(
    "state.json",
    "otlp/*/state.json",
    holds="Which days each receiver has in full",
    version="1, as `version`",
    kept="Always",
    removal="kept",
)
# A session's files are named for its id. sh reads or writes most of them, so they cannot be one:
# `.tips` (agent/state.py), `.pass` and `.wake` (agent/tips/pacing.py), `.limit` (its usual limit),
# `.watched` (where its shell's script is), `.steps` and `.sandbox-steps` (the exit statuses of
# pipelines), and the folder `.calls`, in which one hook leaves something for a later one.
SESSIONS = StoreFile(
    "sessions",
    "sessions/* sessions/*/*",
    holds="Each session's counters and waiting tips, which calls are running, with their "
    "markers, their steps' exit statuses and keyed hashes of their secrets, and which session "
    "each client is in",
    max_age=30 * DAY,
    removal="by session",
)
CACHE = StoreFile(
    "cache",
    "cache/*",
    holds="Parsed settings, feedback drafts that wait for approval, and the last clean-up's time",
    max_age=30 * DAY,
    removal="deleted",
)
FEEDBACK_DRAFT_PREFIX = "feedback-draft-"
WARNED = StoreFile(
    "warned",
    "warned/*",
    holds="Which warnings were given, and on which days a call could not be recorded",
    max_age=2 * DAY,
    removal="by day",
)
TEMPORARY_FOLDERS = StoreFile(
    "temporary-folders",
    holds="The agents' own temporary folders, in which to look for spools",
    version="A path a line",
    kept="Always",
    removal="kept",
)
LOG = StoreFile(
    "harnez.log",
    "harnez.log harnez.log.1",
    holds="harnez's own errors, without commands",
    version="Text",
    kept="Up to 512 kB each",
    removal="log lines",
)
INGEST_LOCK = StoreFile("ingest.lock", holds="Who ingests", kept="Always", removal="kept")
DAEMON_LOCK = StoreFile("daemon.lock", holds="Which daemon runs", kept="Always", removal="kept")
WRITE_AHEAD_LOG = StoreFile(
    "harnez.duckdb.wal",
    holds="DuckDB's write-ahead log",
    version="DuckDB's",
    kept="While the database is open",
    removal="rebuilt",
)
DRAFT_DATABASE = StoreFile(
    "draft.duckdb",
    "draft.duckdb draft.duckdb.wal",
    holds="A new database, while it is written",
    kept="Until it is whole",
    removal="rebuilt",
)
EXPORT_STAGE = StoreFile(
    "export",
    "export/*",
    holds="A day of a Parquet export, while it is written",
    kept="Until it is whole",
    removal="if abandoned",
)
DRAFTS = StoreFile(
    "drafts",
    ".*.tmp */.*.tmp */*/.*.tmp key.* *.duckdb.tmp/*",
    holds="Any other file while it is written, and what does not fit in DuckDB's memory",
    kept="Until it is whole",
    removal="if abandoned",
)
DAMAGED = StoreFile(
    "damaged",
    "harnez.duckdb*.damaged-*",
    holds="A damaged database that was set aside",
    version="DuckDB's",
    kept="Until you delete it, prune or forget",
    removal="deleted",
)
REDACTED = StoreFile(
    "redacted",
    holds="The version of redaction that the store has been through",
    version="A number",
    kept="Always",
    removal="kept",
)
