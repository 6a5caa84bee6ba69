-- How often does each task, such as `go test`, fail?
-- The shares are those of `token_use_by_task`.
CREATE OR REPLACE VIEW failure_rates_by_task AS
SELECT rates.*, shares.* EXCLUDE (task)
FROM (
    SELECT
        task,
        unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
    FROM internal.calls_and_ratings
    GROUP BY task
) AS rates
LEFT JOIN (
    SELECT task, unnest(internal.shares(
        tokens, tool_ms, has_failed, is_set_up, is_large, carried_tokens, is_waiting
    ))
    FROM internal.spending_matching(internal.no_filters()) GROUP BY task
) AS shares ON shares.task IS NOT DISTINCT FROM rates.task;
