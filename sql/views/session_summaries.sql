-- What did each session take, and did its last test or build pass after its last edit?

CREATE OR REPLACE MACRO internal.session_totals(filters) AS TABLE
SELECT
    session_id,
    min(agent) AS agent,
    list_sort(list_distinct(list(DISTINCT model))) AS models,
    list_sort(list_distinct(list(DISTINCT project))) AS projects,
    min(started_at) AS first_seen_at,
    max(started_at) AS last_seen_at,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd)),
    sum(tokens)::BIGINT AS tokens,
    round(sum(cost_usd), 6) AS cost_usd,
    count(*) FILTER (signature IS NOT NULL AND resolution IS NULL) AS unresolved_failure_count,
    max(started_at) FILTER (is_edit) AS last_edit_at,
    internal.last_check(id, started_at, command, program, is_check, check_result) AS last_check
FROM internal.calls_matching(filters)
GROUP BY session_id;

CREATE OR REPLACE MACRO internal.session_summaries(filters) AS TABLE
SELECT
    * EXCLUDE (last_check),
    last_check.id AS last_check_id,
    last_check.began AS last_check_at,
    last_check.command AS last_check_command,
    internal.check_status(last_check, last_edit_at) AS check_status
FROM internal.session_totals(filters);

CREATE OR REPLACE VIEW session_summaries AS FROM internal.session_summaries(internal.no_filters());
