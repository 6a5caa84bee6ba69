-- For which programs is the failure rate least to be trusted, because pipes drop their status?
SELECT
    program,
    failure_rate,
    masked_count / call_count AS masked_rate,
    (SELECT count(*) FROM suspected_failures WHERE program = rates.program) AS suspected_count
FROM failure_rates_by_program AS rates
WHERE masked_count > 0
ORDER BY masked_rate DESC;
