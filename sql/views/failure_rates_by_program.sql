-- How often does each program fail?
CREATE OR REPLACE VIEW failure_rates_by_program AS
SELECT
    program,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY program;
