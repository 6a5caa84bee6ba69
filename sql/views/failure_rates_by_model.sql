-- How often do each model's calls fail?
CREATE OR REPLACE VIEW failure_rates_by_model AS
SELECT
    model,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY model;
