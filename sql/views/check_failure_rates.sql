-- Which checks does each agent trip most, and how many tries does a pass take?
CREATE OR REPLACE VIEW check_failure_rates AS
SELECT
    check_name,
    agent,
    count(*) AS run_count,
    count(*) FILTER (outcome = 'failed') AS failure_count,
    internal.rate(failure_count, run_count) AS failure_rate,
    avg(try_number) FILTER (outcome = 'ok') AS avg_tries_to_pass,
    avg(try_number) FILTER (outcome = 'ok' AND try_number > 1) AS avg_tries_to_fix,
    max(try_number) FILTER (outcome = 'ok') AS max_tries_to_pass
FROM check_runs
GROUP BY check_name, agent
ORDER BY failure_count DESC, check_name, agent;
