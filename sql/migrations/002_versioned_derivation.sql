-- Say which version of the rules made each row, so that better rules can make it again.
-- harnez/journal/event.py describes the columns of `internal.events`.

ALTER TABLE internal.events ADD COLUMN adapter_version INTEGER;
ALTER TABLE internal.events ADD COLUMN facts_version INTEGER;

-- harnez/store/cursors.py describes these.
ALTER TABLE internal.cursors ADD COLUMN adapter_version INTEGER DEFAULT 1;
ALTER TABLE internal.cursors ADD COLUMN read_before BIGINT DEFAULT 0;

ALTER TABLE internal.sessions ADD COLUMN derivation_version INTEGER DEFAULT 1;

-- What each of a session's commands says of itself, so that it is parsed once.
-- harnez/shell/classify.py describes the facts.
CREATE TABLE internal.commands (
    session_id VARCHAR NOT NULL,
    command_hash UBIGINT NOT NULL,
    derivation_version INTEGER NOT NULL,
    program VARCHAR,
    exit_masked BOOLEAN,
    one_is_answer BOOLEAN,
    expected BOOLEAN,
    runs_exec BOOLEAN,
    runs_rate BOOLEAN,
    only_rates BOOLEAN,
    effect VARCHAR,
    is_check BOOLEAN
);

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
