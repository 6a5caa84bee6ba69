-- How often does each tool fail?
CREATE OR REPLACE VIEW failure_rates_by_tool AS
SELECT tool, unnest(internal.metrics(outcome, rateable, score, exit_masked))
FROM internal.scored
GROUP BY tool;
