-- What did each ticket take, and did its last test or build pass after its last edit?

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

-- These two take no filters: a part of a ticket could pass for tested, or for new.
CREATE OR REPLACE MACRO internal.ticket_starts() AS TABLE
SELECT ticket, min(started_at) AS first_seen_at
FROM internal.calls_and_ratings WHERE ticket IS NOT NULL GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_checks() AS TABLE
SELECT
    ticket,
    max(started_at) FILTER (is_edit) AS last_edit_at,
    internal.last_check(id, started_at, command, program, is_check, check_result) AS last_check
FROM internal.calls WHERE ticket IS NOT NULL GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_unresolved(filters) AS TABLE
SELECT ticket, count(*) FILTER (unresolved) AS unresolved FROM internal.ticket_failures(filters) GROUP BY ticket;

CREATE OR REPLACE MACRO internal.ticket_summaries(filters) AS TABLE
SELECT
    rated.* REPLACE (starts.first_seen_at AS first_seen_at),
    coalesce(run_ms, 0) AS run_ms,
    coalesce(lost_ms, 0) AS lost_ms,
    coalesce(unresolved, 0) AS unresolved_failure_count,
    last_edit_at,
    last_check.id AS last_check_id,
    last_check.began AS last_check_at,
    last_check.command AS last_check_command,
    internal.check_status(last_check, last_edit_at) AS check_status,
    check_status = 'passed' AS passed_after_last_edit
FROM internal.ticket_metrics(filters) AS rated
JOIN internal.ticket_starts() AS starts USING (ticket)
LEFT JOIN internal.ticket_checks() USING (ticket)
LEFT JOIN internal.ticket_work(filters) USING (ticket)
LEFT JOIN internal.ticket_unresolved(filters) USING (ticket);

CREATE OR REPLACE VIEW ticket_summaries AS FROM internal.ticket_summaries(internal.no_filters());
