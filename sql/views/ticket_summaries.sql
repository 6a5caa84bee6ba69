-- What did each ticket take, and did its checks pass after its last edit?

CREATE OR REPLACE MACRO internal.ticket_metrics(filters) AS TABLE
SELECT
    ticket,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd)),
    count(score) AS rating_count,
    count(DISTINCT session_id) FILTER (outcome IS NOT NULL) AS session_count,
    min(started_at) AS first_seen_at,
    max(started_at) AS last_seen_at
FROM internal.calls_and_ratings_matching(filters) WHERE ticket IS NOT NULL GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_work(filters) AS TABLE
SELECT
    ticket,
    sum(duration_ms)::BIGINT AS run_ms,
    sum(internal.lost_ms(duration_ms, is_timed, timeout_s, failure_class))
        FILTER (signature IS NOT NULL)::BIGINT AS lost_ms
FROM internal.calls_matching(filters) WHERE ticket IS NOT NULL GROUP BY ticket;

-- These take no filters: a part of a ticket could pass for tested, or for new.
CREATE OR REPLACE MACRO internal.ticket_starts() AS TABLE
SELECT ticket, min(started_at) AS first_seen_at
FROM internal.calls_and_ratings WHERE ticket IS NOT NULL GROUP BY ticket;

-- Derivation has cleared the jobs that passed in their own session. These passed in no other.
CREATE OR REPLACE MACRO internal.still_failing_on_tickets() AS TABLE
SELECT failure.id
FROM (
    SELECT id, ticket, project_id, started_at, unnest(failing_jobs) AS job
    FROM internal.calls WHERE ticket IS NOT NULL AND failing_jobs IS NOT NULL
) AS failure
ANTI JOIN (
    SELECT ticket, project_id, job, max(started_at) AS passed_at
    FROM (
        SELECT ticket, project_id, started_at, unnest(passed_jobs) AS job
        FROM internal.calls WHERE ticket IS NOT NULL AND passed_jobs IS NOT NULL
    )
    GROUP BY ticket, project_id, job
) AS pass
    ON pass.ticket = failure.ticket AND pass.project_id = failure.project_id
    AND passed_at > started_at AND starts_with(failure.job, pass.job);

-- Of a failure that was cleared, only its edit is left.
CREATE OR REPLACE MACRO internal.judged_ticket_calls() AS TABLE
SELECT * REPLACE (
    CASE WHEN is_cleared THEN 'stale' ELSE verdict END AS verdict,
    CASE WHEN is_cleared THEN NULL ELSE failing_jobs END AS failing_jobs
)
FROM (
    SELECT
        *, failing_jobs IS NOT NULL AND id NOT IN (FROM internal.still_failing_on_tickets()) AS is_cleared
    FROM internal.calls WHERE ticket IS NOT NULL AND verdict IS NOT NULL
)
WHERE is_edit OR NOT is_cleared;

CREATE OR REPLACE MACRO internal.ticket_verdicts() AS TABLE
SELECT ticket, unnest(internal.verdict(
    id, started_at, coalesce(command, program), is_edit, verdict,
    internal.verdict_rank(verdict, failing_jobs, started_at)
))
FROM internal.judged_ticket_calls() GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_unresolved(filters) AS TABLE
SELECT ticket, count(*) FILTER (unresolved) AS unresolved FROM internal.ticket_failures(filters) GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_summaries(filters) AS TABLE
SELECT
    rated.* REPLACE (starts.first_seen_at AS first_seen_at),
    coalesce(run_ms, 0) AS run_ms,
    coalesce(lost_ms, 0) AS lost_ms,
    coalesce(unresolved, 0) AS unresolved_failure_count,
    last_edit_at,
    last_check_id,
    last_check_at,
    last_check_command,
    coalesce(check_status, 'none') AS check_status,
    check_status IS NOT DISTINCT FROM 'passed' AS passed_after_last_edit
FROM internal.ticket_metrics(filters) AS rated
JOIN internal.ticket_starts() AS starts USING (ticket)
LEFT JOIN internal.ticket_verdicts() USING (ticket)
LEFT JOIN internal.ticket_work(filters) USING (ticket)
LEFT JOIN internal.ticket_unresolved(filters) USING (ticket);

CREATE OR REPLACE VIEW ticket_summaries AS FROM internal.ticket_summaries(internal.no_filters());
