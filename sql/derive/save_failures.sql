-- Copy the failures with the ids in $2, which batch $1 has written, with their ratings' summaries.

INSERT INTO internal.failures BY NAME
SELECT
    call.id, started_at, call.session_id, call.agent, model, call.project, call.project_id,
    call.ticket, call.tool, program, command, duration_ms, signature, former_signatures,
    signature_text, failure_class, suspect, recovery_ms, resolution, fix, call.score, summary,
    failed_task, cause, cwd,
    task, call.target, tokens, cost_usd, fix_kind, fix_value, origin, masked_evidence,
    internal.lost_ms(duration_ms, is_timed, timeout_s, failure_class) AS lost_ms,
    call.row_hash, call.revision
FROM internal.calls AS call LEFT JOIN internal.ratings ON call_id = call.id
WHERE call.revision = $1 AND signature IS NOT NULL
    AND call.id IN (SELECT unnest(from_json($2, '["VARCHAR"]')));
