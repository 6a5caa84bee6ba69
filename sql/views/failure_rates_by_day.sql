-- How often did calls fail on each day (UTC)?
CREATE OR REPLACE VIEW failure_rates_by_day AS
SELECT
    started_at::DATE AS day,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, weight)),
    unnest(internal.losses(outcome, masked_result, tokens, cost_usd, weight))
FROM internal.daily_counts
GROUP BY started_at::DATE;
