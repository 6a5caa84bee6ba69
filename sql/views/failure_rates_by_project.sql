-- How often do calls fail in each project?
CREATE OR REPLACE VIEW failure_rates_by_project AS
SELECT
    project, project_id,
    unnest(internal.metrics(outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd))
FROM internal.calls_and_ratings
GROUP BY project, project_id;
