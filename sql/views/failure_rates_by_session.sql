-- How often did calls fail in each session?
CREATE OR REPLACE VIEW failure_rates_by_session AS
SELECT
    session_id,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, weight)),
    unnest(internal.losses(outcome, masked_result, tokens, cost_usd, weight))
FROM internal.daily_counts
GROUP BY session_id;
