-- Everything in the schema `internal` is private; programs read the views.

-- Raw events, as the journal and the transcripts gave them. Times are microseconds since 1970.
CREATE TABLE internal.events (
    batch INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,      -- call, rating, heartbeat, session, check
    ts BIGINT NOT NULL,
    session_id VARCHAR NOT NULL,
    host_session VARCHAR,       -- the host's own id, where the user chose another
    agent VARCHAR,
    source VARCHAR,             -- wrapper, exec, hook, transcript, record, rate
    cwd VARCHAR,
    project VARCHAR,
    project_id VARCHAR,
    tracked BOOLEAN,
    recording BOOLEAN,          -- from a transcript: whether harnez was installed at the time
    ref VARCHAR,                -- shared by the events of one call from one source
    named BOOLEAN,              -- whether `ref` comes from the host's id, and so fits all sources
    digest VARCHAR,
    origin VARCHAR,
    inherited BOOLEAN,
    subagent_id VARCHAR,
    model VARCHAR,
    tool VARCHAR,
    command VARCHAR,
    program VARCHAR,
    exit_masked BOOLEAN,
    one_is_answer BOOLEAN,
    runs_exec BOOLEAN,
    runs_rate BOOLEAN,
    only_rates BOOLEAN,
    effect VARCHAR,             -- edit, other, or NULL for a command that changes nothing
    is_check BOOLEAN,           -- it runs tests or a build
    expected BOOLEAN,
    started_at BIGINT,
    ended_at BIGINT,
    duration_ms BIGINT,
    status VARCHAR,
    exit_code INTEGER,
    error VARCHAR,
    suspect VARCHAR,            -- a failure summary in the output of a call that exited 0
    timeout_s DOUBLE,
    timeout_source VARCHAR,
    ticket VARCHAR,
    branch_ticket VARCHAR,
    score INTEGER,
    summary VARCHAR,
    target VARCHAR,             -- the call that a rating names
    data VARCHAR                -- JSON, for other kinds
);

-- How far each journal file and transcript has been read. Committed with its events.
CREATE TABLE internal.cursors (
    path VARCHAR NOT NULL,      -- of a transcript, only its hash
    position BIGINT NOT NULL,
    stamp VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    state VARCHAR NOT NULL,
    broken_lines BIGINT NOT NULL,
    restarts BIGINT NOT NULL
);

-- Rows are stored in batch order, so a session's first batch lets a scan skip all before it.
CREATE TABLE internal.sessions (session_id VARCHAR NOT NULL, first_batch INTEGER NOT NULL);

-- Sessions that must be derived together: a fork and its parent, a rating and the call it names.
CREATE TABLE internal.ties (one VARCHAR NOT NULL, other VARCHAR NOT NULL);

-- Derived from the events.
CREATE TABLE internal.calls (
    id VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    session_id VARCHAR NOT NULL,
    subagent_id VARCHAR,
    agent VARCHAR,
    model VARCHAR,
    project VARCHAR,
    project_id VARCHAR,
    cwd VARCHAR,
    tool VARCHAR NOT NULL,
    program VARCHAR,
    command VARCHAR,
    call_type VARCHAR NOT NULL,
    outcome VARCHAR NOT NULL,
    exit_code INTEGER,
    timed_out BOOLEAN NOT NULL,
    timeout_s DOUBLE,
    timeout_source VARCHAR,
    duration_ms BIGINT,
    error VARCHAR,
    ticket VARCHAR,
    score INTEGER,
    rateable BOOLEAN NOT NULL,
    exit_masked BOOLEAN NOT NULL,
    signature VARCHAR,
    signature_text VARCHAR,
    failure_class VARCHAR,
    suspect VARCHAR,
    is_edit BOOLEAN,
    is_check BOOLEAN,
    recovery_ms BIGINT,         -- from a failure's start to the end of the call that resolved it
    resolution VARCHAR,         -- command, variant, edit, retry, unclear; NULL while unresolved
    fix VARCHAR,                -- the command that was the fix, on the last failure before it
    aliases VARCHAR[],          -- other ids under which the call may have been shown
    row_hash UBIGINT NOT NULL,
    revision INTEGER NOT NULL   -- the batch that last changed the row
);

-- The calls that failed or are suspected to have, again, with their rating's summary. They are
-- few, so reports on them need not read all calls.
CREATE TABLE internal.failures (
    id VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    session_id VARCHAR NOT NULL,
    agent VARCHAR,
    model VARCHAR,
    project VARCHAR,
    project_id VARCHAR,
    ticket VARCHAR,
    tool VARCHAR NOT NULL,
    program VARCHAR,
    command VARCHAR,
    duration_ms BIGINT,
    signature VARCHAR,
    signature_text VARCHAR,
    failure_class VARCHAR,
    suspect VARCHAR,
    recovery_ms BIGINT,
    resolution VARCHAR,
    fix VARCHAR,
    score INTEGER,
    summary VARCHAR,
    row_hash UBIGINT NOT NULL,
    revision INTEGER NOT NULL
);

CREATE TABLE internal.ratings (
    id VARCHAR NOT NULL,
    rated_at TIMESTAMP NOT NULL,
    session_id VARCHAR NOT NULL,
    agent VARCHAR,
    project VARCHAR,
    project_id VARCHAR,
    tool VARCHAR,
    score INTEGER NOT NULL,
    summary VARCHAR,
    ticket VARCHAR,
    call_id VARCHAR,
    target VARCHAR,
    row_hash UBIGINT NOT NULL,
    revision INTEGER NOT NULL
);

-- `internal.scored` with like rows counted together, so that totals need not read every call.
CREATE TABLE internal.tallies (
    started_at TIMESTAMP NOT NULL,  -- the start of the UTC day
    session_id VARCHAR NOT NULL,
    agent VARCHAR,
    model VARCHAR,
    project VARCHAR,
    project_id VARCHAR,
    tool VARCHAR,
    program VARCHAR,
    ticket VARCHAR,
    outcome VARCHAR,
    rateable BOOLEAN,
    score INTEGER,
    exit_masked BOOLEAN,
    weight BIGINT NOT NULL,
    revision INTEGER NOT NULL
);
