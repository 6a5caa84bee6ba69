-- How often does each task, such as `go test`, fail?
CREATE OR REPLACE VIEW failure_rates_by_task AS
SELECT
    task,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY task;
