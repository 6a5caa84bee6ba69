-- How often do each model's calls fail?
CREATE OR REPLACE VIEW failure_rates_by_model AS
SELECT
    model,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, weight)),
    unnest(internal.losses(outcome, masked_result, tokens, cost_usd, weight))
FROM internal.daily_counts
GROUP BY model;
