-- Is the failure rate falling from week to week?
SELECT
    date_trunc('week', day)::DATE AS week,
    sum(call_count) AS call_count,
    sum(failure_count) / nullif(sum(call_count), 0) AS failure_rate
FROM failure_rates_by_day
GROUP BY week
ORDER BY week;
