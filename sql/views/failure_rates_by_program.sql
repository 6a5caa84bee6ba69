-- How often does each program fail?
CREATE OR REPLACE VIEW failure_rates_by_program AS
SELECT program, unnest(internal.metrics(outcome, rateable, score, exit_masked, weight))
FROM internal.daily_counts
GROUP BY program;
