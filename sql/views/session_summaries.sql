-- What did each session take, and did its checks pass after its last edit?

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
    internal.count_if(cost_usd IS NULL, tokens) AS unpriced_tokens,
    count(*) FILTER (signature IS NOT NULL AND resolution IS NULL) AS unresolved_failure_count
FROM internal.calls_matching(filters)
GROUP BY session_id;

-- It takes no other filter: a part of a session could pass for tested.
CREATE OR REPLACE MACRO internal.session_verdicts(wanted) AS TABLE
SELECT session_id, unnest(internal.verdict(
    id, started_at, coalesce(command, program), is_edit, verdict,
    internal.verdict_rank(verdict, failing_jobs, started_at)
))
FROM internal.calls WHERE verdict IS NOT NULL AND (wanted IS NULL OR session_id = wanted)
GROUP BY session_id;

CREATE OR REPLACE MACRO internal.session_summaries(filters) AS TABLE
SELECT
    * EXCLUDE (unpriced_lost_tokens, unpriced_tokens)
        REPLACE (coalesce(check_status, 'none') AS check_status),
    unpriced_lost_tokens,
    unpriced_tokens
FROM internal.session_totals(filters)
LEFT JOIN internal.session_verdicts(filters['session']) USING (session_id);

CREATE OR REPLACE VIEW session_summaries AS FROM internal.session_summaries(internal.no_filters());
