-- How often does each tool fail?
CREATE OR REPLACE VIEW failure_rates_by_tool AS
SELECT
    tool,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY tool;
