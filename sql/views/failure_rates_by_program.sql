-- How often does each program fail?
CREATE OR REPLACE VIEW failure_rates_by_program AS
SELECT
    program,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, weight)),
    unnest(internal.losses(outcome, masked_result, tokens, cost_usd, weight))
FROM internal.daily_counts
GROUP BY program;
