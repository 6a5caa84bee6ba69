-- Say which version of the rules made each row, so that better rules can make it again, and add
-- hidden failures, tasks, files, tokens and the map of folders.
-- harnez/journal/event.py describes the columns of `internal.events`.

ALTER TABLE internal.events ADD COLUMN adapter_version INTEGER;
ALTER TABLE internal.events ADD COLUMN facts_version INTEGER;

-- harnez/store/cursors.py describes these.
ALTER TABLE internal.cursors ADD COLUMN adapter_version INTEGER DEFAULT 1;
ALTER TABLE internal.cursors ADD COLUMN read_before BIGINT DEFAULT 0;

ALTER TABLE internal.sessions ADD COLUMN derivation_version INTEGER DEFAULT 1;

-- harnez/store/derive/checkpoints.py describes this. Any row may be deleted at any time.
CREATE TABLE internal.checkpoints (session_id VARCHAR NOT NULL, state BLOB NOT NULL);

-- The start of the latest call that has a say in the row: its own, or the one that resolved it.
ALTER TABLE internal.calls ADD COLUMN decided_at BIGINT;

-- The ids that earlier versions of the signature rules give the failure.
ALTER TABLE internal.calls ADD COLUMN former_signatures VARCHAR[];
ALTER TABLE internal.failures ADD COLUMN former_signatures VARCHAR[];

-- The oldest versions among the call's events; NULL where it has none of that kind.
ALTER TABLE internal.calls ADD COLUMN adapter_version INTEGER;
ALTER TABLE internal.calls ADD COLUMN facts_version INTEGER;

DROP VIEW IF EXISTS internal.scored;
DROP MACRO IF EXISTS internal.tool_effect;
ALTER TABLE internal.ties RENAME TO related_sessions;
ALTER TABLE internal.tallies RENAME TO daily_counts;

ALTER TABLE internal.events ADD COLUMN host_call_id VARCHAR;
ALTER TABLE internal.events ADD COLUMN file VARCHAR;
ALTER TABLE internal.events ADD COLUMN remote VARCHAR;
ALTER TABLE internal.events ADD COLUMN on_branch BOOLEAN;
ALTER TABLE internal.events ADD COLUMN waited BOOLEAN;
ALTER TABLE internal.events ADD COLUMN request VARCHAR;
ALTER TABLE internal.events ADD COLUMN input_tokens INTEGER;
ALTER TABLE internal.events ADD COLUMN cache_read_tokens INTEGER;
ALTER TABLE internal.events ADD COLUMN cache_write_tokens INTEGER;
ALTER TABLE internal.events ADD COLUMN output_tokens INTEGER;
ALTER TABLE internal.events ADD COLUMN output_result VARCHAR;
ALTER TABLE internal.events ADD COLUMN status_result VARCHAR;
ALTER TABLE internal.events ADD COLUMN task VARCHAR;
ALTER TABLE internal.events ADD COLUMN check_kind VARCHAR;
ALTER TABLE internal.events ADD COLUMN two_is_answer BOOLEAN;
ALTER TABLE internal.events ADD COLUMN silent_one_is_answer BOOLEAN;

ALTER TABLE internal.calls ADD COLUMN host_call_id VARCHAR;
ALTER TABLE internal.calls ADD COLUMN task VARCHAR;
ALTER TABLE internal.calls ADD COLUMN target VARCHAR;
ALTER TABLE internal.calls ADD COLUMN masked_result VARCHAR;
ALTER TABLE internal.calls ADD COLUMN masked_evidence VARCHAR;
ALTER TABLE internal.calls ADD COLUMN tokens BIGINT;
ALTER TABLE internal.calls ADD COLUMN cost_usd DOUBLE;
ALTER TABLE internal.calls ADD COLUMN is_timed BOOLEAN;  -- the duration was measured, not a gap
ALTER TABLE internal.calls ADD COLUMN check_kind VARCHAR;
ALTER TABLE internal.calls ADD COLUMN fix_kind VARCHAR;  -- see store/derive/safe_fixes.py
ALTER TABLE internal.calls ADD COLUMN fix_value VARCHAR;
ALTER TABLE internal.calls ADD COLUMN origin VARCHAR;

ALTER TABLE internal.failures ADD COLUMN task VARCHAR;
ALTER TABLE internal.failures ADD COLUMN target VARCHAR;
ALTER TABLE internal.failures ADD COLUMN masked_evidence VARCHAR;  -- set for a hidden failure
ALTER TABLE internal.failures ADD COLUMN tokens BIGINT;
ALTER TABLE internal.failures ADD COLUMN cost_usd DOUBLE;
ALTER TABLE internal.failures ADD COLUMN lost_ms BIGINT;
ALTER TABLE internal.failures ADD COLUMN fix_kind VARCHAR;
ALTER TABLE internal.failures ADD COLUMN fix_value VARCHAR;
ALTER TABLE internal.failures ADD COLUMN origin VARCHAR;

ALTER TABLE internal.daily_counts ADD COLUMN task VARCHAR;
ALTER TABLE internal.daily_counts ADD COLUMN masked_result VARCHAR;
ALTER TABLE internal.daily_counts ADD COLUMN tokens BIGINT;
ALTER TABLE internal.daily_counts ADD COLUMN cost_usd DOUBLE;
ALTER TABLE internal.daily_counts ADD COLUMN is_settled BOOLEAN;  -- before the session's checkpoint

-- harnez/store/derive/projects.py describes this.
CREATE TABLE internal.folders (
    cwd VARCHAR NOT NULL,
    seen_project VARCHAR NOT NULL,
    seen_project_id VARCHAR NOT NULL,
    remote VARCHAR,
    on_branch BOOLEAN NOT NULL,
    is_lost BOOLEAN NOT NULL,
    disk_root VARCHAR,
    project VARCHAR NOT NULL,
    project_id VARCHAR NOT NULL,
    root VARCHAR NOT NULL
);

-- List prices in dollars for a million tokens, for a request on a day from `first_day` to before
-- `end_day`, with more input tokens than `above` and at most `up_to`.
CREATE TABLE internal.prices (
    model VARCHAR NOT NULL,
    first_day DATE,
    end_day DATE,
    above BIGINT,
    up_to BIGINT,
    input_usd DOUBLE,
    cache_read_usd DOUBLE,
    cache_write_usd DOUBLE,
    output_usd DOUBLE
);
