-- What did each ticket take, and did its last test or build pass after its last edit?

CREATE OR REPLACE MACRO internal.ticket_metrics(filters) AS TABLE
SELECT
    ticket,
    unnest(internal.metrics(outcome, rateable, score, exit_masked)),
    count(score) AS rating_count,
    count(DISTINCT session_id) AS session_count,
    min(started_at) AS first_seen_at,
    max(started_at) AS last_seen_at
FROM internal.calls_and_ratings_matching(filters) WHERE ticket IS NOT NULL GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_work(filters) AS TABLE
SELECT
    ticket,
    sum(duration_ms)::BIGINT AS run_ms,
    sum(duration_ms) FILTER (internal.is_failure(outcome))::BIGINT AS lost_ms,
    max(started_at) FILTER (is_edit) AS last_edit_at,
    arg_max(
        {
            'id': id,
            'began': started_at,
            'command': coalesce(command, program),
            'result': CASE
                WHEN outcome = 'unknown' THEN 'unfinished'
                WHEN outcome <> 'ok' THEN 'failed'
                WHEN suspect IS NOT NULL THEN 'suspected'
                WHEN exit_masked THEN 'masked'
                ELSE 'passed'
            END
        },
        started_at
    ) FILTER (is_check AND outcome NOT IN ('denied', 'cancelled')) AS last_check
FROM internal.calls_matching(filters) WHERE ticket IS NOT NULL GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_unresolved(filters) AS TABLE
SELECT ticket, count(*) FILTER (unresolved) AS unresolved FROM internal.ticket_failures(filters) GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_summaries(filters) AS TABLE
SELECT
    rated.*,
    coalesce(run_ms, 0) AS run_ms,
    coalesce(lost_ms, 0) AS lost_ms,
    coalesce(unresolved, 0) AS unresolved_failure_count,
    last_edit_at,
    last_check.id AS last_check_id,
    last_check.began AS last_check_at,
    last_check.command AS last_check_command,
    CASE
        WHEN last_check IS NULL THEN 'none'
        WHEN last_check.began < last_edit_at THEN 'stale'
        ELSE last_check.result
    END AS check_status,
    check_status = 'passed' AS passed_after_last_edit
FROM internal.ticket_metrics(filters) AS rated
LEFT JOIN internal.ticket_work(filters) USING (ticket)
LEFT JOIN internal.ticket_unresolved(filters) USING (ticket);

CREATE OR REPLACE VIEW ticket_summaries AS FROM internal.ticket_summaries(internal.no_filters());
