-- How often do calls fail on each ticket?
CREATE OR REPLACE VIEW failure_rates_by_ticket AS
SELECT
    ticket,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY ticket;
