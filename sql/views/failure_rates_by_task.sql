-- How often does each task, such as `go test`, fail?
CREATE OR REPLACE VIEW failure_rates_by_task AS
SELECT
    task,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, weight)),
    unnest(internal.losses(outcome, masked_result, tokens, cost_usd, weight))
FROM internal.daily_counts
GROUP BY task;
