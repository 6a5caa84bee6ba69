-- Which failures of each ticket are still unresolved, or unrated?

CREATE OR REPLACE MACRO internal.ticket_passes(filters) AS TABLE
-- Work on a ticket goes on across sessions, so a pass in a later one counts here.
SELECT ticket, project_id, command, max(started_at) AS passed_at
FROM internal.calls_matching(filters) SEMI JOIN internal.failures_matching(filters) USING (ticket, command)
WHERE ticket IS NOT NULL AND internal.is_pass(outcome, exit_masked, masked_result)
GROUP BY ALL;

CREATE OR REPLACE MACRO internal.ticket_failures(filters) AS TABLE
SELECT
    ticket, id, started_at, session_id, tool, program, command, signature, signature_text,
    resolution IS NULL AND (passed_at > started_at) IS NOT TRUE AS unresolved,
    internal.is_unrated_failure(outcome, rateable, score) AS unrated,
    masked_result IS NOT DISTINCT FROM 'failed' AS hidden
FROM internal.calls_matching(filters)
LEFT JOIN internal.ticket_passes(filters) USING (ticket, project_id, command)
WHERE ticket IS NOT NULL AND signature IS NOT NULL AND (unresolved OR unrated);

CREATE OR REPLACE VIEW ticket_failures AS FROM internal.ticket_failures(internal.no_filters());
