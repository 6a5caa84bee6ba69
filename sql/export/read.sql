-- Which of the rows in an exported folder count? Each call and each rating once, though a copied
-- store, a transcript imported on two machines or a sync conflict puts it in several files.
-- sql/clickhouse/ does the same.

-- Of a rating's copies the last exported, and of a call's ratings the last given.
CREATE TABLE internal.ratings AS
SELECT * EXCLUDE (exporter, exported_at, filename) FROM (
    FROM internal.exported_ratings
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY exported_at DESC, filename) = 1
)
QUALIFY row_number() OVER (PARTITION BY coalesce(call_id, id) ORDER BY rated_at DESC, id DESC) = 1;

CREATE VIEW internal.events WITH (DEFER_BINDING) AS
SELECT * EXCLUDE (exporter, exported_at, filename) FROM internal.exported_events
QUALIFY row_number() OVER (PARTITION BY id ORDER BY exported_at DESC, filename) = 1;

-- Few calls have copies, so the copies to skip are listed once and the rest stream from the files.
CREATE TABLE internal.copies AS
SELECT id, filename FROM internal.exported_calls
WHERE id IN (SELECT id FROM internal.exported_calls GROUP BY id HAVING count(*) > 1)
QUALIFY row_number() OVER (
    PARTITION BY id ORDER BY outcome <> 'unknown' DESC, rateable DESC, exported_at DESC, filename
) > 1;

-- Ids that have become another call's alias. Only the copy that counts is consulted.
CREATE TABLE internal.merged_away AS
SELECT DISTINCT unnest(aliases) AS id
FROM (FROM internal.exported_calls WHERE aliases IS NOT NULL) ANTI JOIN internal.copies USING (id, filename);

CREATE VIEW internal.calls WITH (DEFER_BINDING) AS
SELECT call.* EXCLUDE (exporter, exported_at, filename)
    REPLACE (
        coalesce(rating.score, call.score) AS score,
        -- Release 0.1 has none of these columns.
        coalesce(task, program) AS task,
        coalesce(masked_result, if(suspect IS NULL, NULL, 'failed')) AS masked_result,
        coalesce(masked_evidence, if(suspect IS NULL, NULL, 'output')) AS masked_evidence,
        -- No store of format 2 has these.
        if(is_pass IS NULL, internal.format_2_cause(outcome, failure_class, fix_kind), cause) AS cause,
        coalesce(failed_task, if(signature IS NULL, NULL, coalesce(task, program))) AS failed_task,
        coalesce(is_pass, internal.format_2_is_pass(outcome, exit_masked, masked_result)) AS is_pass,
        coalesce(check_result, internal.format_2_check_result(
            is_check, outcome, exit_masked, coalesce(masked_result, if(suspect IS NULL, NULL, 'failed'))
        )) AS check_result,
        if(is_pass IS NOT NULL, verdict, internal.format_2_verdict(internal.format_2_check_result(
            is_check, outcome, exit_masked, coalesce(masked_result, if(suspect IS NULL, NULL, 'failed'))
        ), is_edit)) AS verdict
    )
FROM internal.exported_calls AS call
ANTI JOIN internal.copies USING (id, filename)
ANTI JOIN internal.merged_away USING (id)
LEFT JOIN internal.ratings AS rating ON rating.call_id = call.id;

CREATE OR REPLACE VIEW internal.ticket_calls WITH (DEFER_BINDING) AS
SELECT *, coalesce(command, command_hash) AS command_key FROM internal.calls WHERE ticket IS NOT NULL;

DROP TABLE internal.failures;
CREATE VIEW internal.failures WITH (DEFER_BINDING) AS
SELECT
    call.* REPLACE (if(masked_result = 'failed', masked_evidence, NULL) AS masked_evidence),
    summary,
    internal.lost_ms(duration_ms, is_timed, timeout_s, failure_class) AS lost_ms
FROM internal.calls AS call LEFT JOIN internal.ratings ON call_id = call.id
WHERE internal.is_any_failure(outcome, masked_result);
