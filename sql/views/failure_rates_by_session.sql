-- How often did calls fail in each session?
CREATE OR REPLACE VIEW failure_rates_by_session AS
SELECT
    session_id,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY session_id;
