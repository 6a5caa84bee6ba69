-- harnez/calls/event.py describes the columns of `internal.events`.

ALTER TABLE internal.events ADD COLUMN was_listening BOOLEAN;
ALTER TABLE internal.calls ADD COLUMN was_listening BOOLEAN;

-- A session is derived whole, and totals are counted from the calls.
DROP TABLE internal.checkpoints;
DROP MACRO TABLE IF EXISTS internal.daily_counts_matching;
DROP TABLE internal.daily_counts;
ALTER TABLE internal.calls DROP COLUMN decided_at;

-- harnez/store/signature_ids.py describes this.
CREATE TABLE internal.signature_ids (call_id VARCHAR NOT NULL, signature VARCHAR NOT NULL);
INSERT INTO internal.signature_ids SELECT id, unnest(former_signatures) FROM internal.failures;

-- Derivation decides these now. The macros fill them in for rows and exports of earlier formats.
ALTER TABLE internal.calls ADD COLUMN is_pass BOOLEAN;
ALTER TABLE internal.calls ADD COLUMN check_result VARCHAR;
DROP MACRO IF EXISTS internal.is_pass;
DROP MACRO IF EXISTS internal.check_result;

CREATE MACRO internal.format_2_is_pass(outcome, exit_masked, masked_result) AS
    outcome IN ('ok', 'benign') AND (NOT exit_masked OR masked_result IS NOT DISTINCT FROM 'passed');

CREATE MACRO internal.format_2_check_result(is_check, outcome, exit_masked, masked_result) AS CASE
    WHEN is_check IS NOT true OR outcome IN ('denied', 'cancelled') THEN NULL
    WHEN outcome = 'unknown' THEN 'unfinished'
    WHEN masked_result = 'failed' THEN 'suspected'
    WHEN masked_result = 'passed' THEN 'passed'
    WHEN exit_masked AND outcome IN ('ok', 'benign') THEN 'masked'
    WHEN outcome = 'ok' THEN 'passed'
    ELSE 'failed'
END;

ALTER TABLE internal.calls ALTER is_pass TYPE BOOLEAN
    USING internal.format_2_is_pass(outcome, exit_masked, masked_result);
ALTER TABLE internal.calls ALTER check_result TYPE VARCHAR
    USING internal.format_2_check_result(is_check, outcome, exit_masked, masked_result);

-- The first release read Gemini's JSON documents as lines, and found no call. Read them anew.
DELETE FROM internal.cursors
WHERE adapter_version = 1 AND state LIKE '{"host":{"folder":%' AND state NOT LIKE '%"open":%';

ALTER TABLE internal.events ADD COLUMN unread VARCHAR;
ALTER TABLE internal.events ADD COLUMN status_hidden BOOLEAN;
ALTER TABLE internal.events ADD COLUMN cache_write_1h_tokens INTEGER;
ALTER TABLE internal.events ADD COLUMN provider VARCHAR;
ALTER TABLE internal.events ADD COLUMN service_tier VARCHAR;
ALTER TABLE internal.events ADD COLUMN host_cost_usd DOUBLE;

-- The task of the step that failed. Derivation improves on the call's own task.
ALTER TABLE internal.calls ADD COLUMN failed_task VARCHAR;
ALTER TABLE internal.failures ADD COLUMN failed_task VARCHAR;
ALTER TABLE internal.failures ALTER failed_task TYPE VARCHAR USING task;

-- harnez/failures/verdicts.py describes these.
ALTER TABLE internal.calls ADD COLUMN verdict VARCHAR;
ALTER TABLE internal.calls ADD COLUMN failing_jobs VARCHAR[];
ALTER TABLE internal.calls ADD COLUMN passed_jobs VARCHAR[];
CREATE MACRO internal.format_2_verdict(check_result, is_edit) AS
    coalesce(check_result, if(is_edit, 'stale', NULL));
ALTER TABLE internal.calls ALTER verdict TYPE VARCHAR
    USING internal.format_2_verdict(check_result, is_edit);

-- A price also depends on who serves the model and how. The table is filled again on demand.
DELETE FROM internal.prices;
ALTER TABLE internal.prices ADD COLUMN provider VARCHAR;
ALTER TABLE internal.prices ADD COLUMN service_tier VARCHAR;
ALTER TABLE internal.prices ADD COLUMN cache_write_1h_usd DOUBLE;

-- Earlier releases found no call in a Codex session that had only scripts. Read those anew.
DELETE FROM internal.cursors WHERE state LIKE '%"scripts":%' AND state NOT LIKE '%"first_folder":%';

-- harnez/ingest/derive/folders.py describes these. The changed stamp has every folder placed again.
ALTER TABLE internal.events ADD COLUMN checkout VARCHAR;
ALTER TABLE internal.folders ADD COLUMN checkout VARCHAR;
ALTER TABLE internal.folders ADD COLUMN entered_from VARCHAR;
ALTER TABLE internal.folders ADD COLUMN found_checkout VARCHAR;
ALTER TABLE internal.folders ADD COLUMN checkout_id VARCHAR;
ALTER TABLE internal.folders ADD COLUMN ticket_prefix VARCHAR DEFAULT '';
ALTER TABLE internal.folders ADD COLUMN former_ids VARCHAR[] DEFAULT [];
UPDATE internal.meta SET value = 'outdated' WHERE key = 'project map';

-- harnez/failures/causes.py describes this. The macro stands in for it in exports of earlier formats.
ALTER TABLE internal.calls ADD COLUMN cause VARCHAR;
ALTER TABLE internal.failures ADD COLUMN cause VARCHAR;
ALTER TABLE internal.failures ADD COLUMN cwd VARCHAR;

CREATE MACRO internal.format_2_cause(outcome, failure_class, fix_kind) AS CASE
    WHEN outcome = 'timeout' THEN 'limit'
    WHEN fix_kind IS NOT NULL OR failure_class IN (
        'missing_program', 'missing_module', 'dependency', 'permission', 'network', 'usage'
    ) THEN 'error'
END;

-- harnez/ingest/derive/carried.py and harnez/shell/waiting.py describe these.
ALTER TABLE internal.events ADD COLUMN output_chars INTEGER;
ALTER TABLE internal.events ADD COLUMN is_compaction BOOLEAN;
ALTER TABLE internal.events ADD COLUMN polled BOOLEAN;
ALTER TABLE internal.events ADD COLUMN wait_kind VARCHAR;
ALTER TABLE internal.calls ADD COLUMN output_chars INTEGER;
ALTER TABLE internal.calls ADD COLUMN carried_tokens BIGINT;
ALTER TABLE internal.calls ADD COLUMN is_waiting BOOLEAN;
ALTER TABLE internal.calls ADD COLUMN wait_kind VARCHAR;
