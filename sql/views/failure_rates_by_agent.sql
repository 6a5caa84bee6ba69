-- How often do each agent's calls fail?
CREATE OR REPLACE VIEW failure_rates_by_agent AS
SELECT
    agent,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY agent;
