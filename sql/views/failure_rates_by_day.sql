-- How often did calls fail on each day (UTC)?
CREATE OR REPLACE VIEW failure_rates_by_day AS
SELECT
    started_at::DATE AS day,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY started_at::DATE;
