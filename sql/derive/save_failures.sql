-- Replace the rows of `internal.failures` for the sessions in `scope`, as save.sql does for calls.

CREATE OR REPLACE TEMP TABLE new_failures AS
SELECT
    call.id, started_at, call.session_id, call.agent, model, call.project, call.project_id,
    call.ticket, call.tool, program, command, duration_ms, signature, former_signatures,
    signature_text, failure_class, suspect, recovery_ms, resolution, fix, call.score, summary,
    task, call.target, tokens, cost_usd, fix_kind, fix_value, origin, masked_evidence,
    internal.lost_ms(duration_ms, is_timed, timeout_s) AS lost_ms,
    hash(call.row_hash, summary) AS row_hash
FROM new_calls AS call LEFT JOIN new_ratings ON call_id = call.id
WHERE signature IS NOT NULL;

CREATE OR REPLACE TEMP TABLE old_failures AS
SELECT rowid AS row_id, row_hash, project_id, fix
FROM internal.failures SEMI JOIN scope USING (session_id)
WHERE revision >= getvariable('since');

DELETE FROM internal.failures
WHERE revision >= getvariable('since')
    AND rowid IN (SELECT row_id FROM old_failures ANTI JOIN new_failures USING (row_hash));

INSERT INTO internal.failures BY NAME
SELECT *, getvariable('batch') AS revision FROM new_failures ANTI JOIN old_failures USING (row_hash);
