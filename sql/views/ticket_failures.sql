-- Which failures of each ticket are still unresolved, or unrated?

-- Work on a ticket goes on across sessions, so a pass in a later one counts, whatever the filters.
CREATE OR REPLACE MACRO internal.later_passes() AS TABLE
SELECT failure.id
FROM internal.ticket_calls AS failure
SEMI JOIN internal.ticket_calls AS later
    ON later.ticket = failure.ticket AND later.project_id = failure.project_id
    AND later.command_key = failure.command_key AND later.started_at > failure.started_at
    AND later.is_pass
WHERE failure.signature IS NOT NULL AND failure.resolution IS NULL;

CREATE OR REPLACE MACRO internal.ticket_failures(filters) AS TABLE
SELECT
    ticket, id, started_at, session_id, tool, program, command, signature, signature_text,
    resolution IS NULL AND id NOT IN (FROM internal.later_passes()) AS unresolved,
    internal.is_unrated_failure(outcome, rateable, score) AS unrated,
    masked_result IS NOT DISTINCT FROM 'failed' AS hidden,
    task, target, origin
FROM internal.calls_matching(filters)
WHERE ticket IS NOT NULL AND signature IS NOT NULL AND (unresolved OR unrated);

CREATE OR REPLACE VIEW ticket_failures AS FROM internal.ticket_failures(internal.no_filters());
