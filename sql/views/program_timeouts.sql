-- How long does each program usually take, what was killed, and which limit would fit?

CREATE OR REPLACE MACRO internal.timed_runs(filters) AS TABLE
SELECT
    program, command, started_at, timeout_s, outcome = 'timeout' AS killed,
    CASE WHEN NOT timed_out THEN duration_ms END AS took_ms,
    CASE WHEN outcome = 'timeout' THEN coalesce(timeout_s * 1000, duration_ms) END AS cut_ms,
    CASE WHEN outcome = 'timeout' THEN duration_ms END AS lost_ms,
    outcome = 'ok' AS passed
FROM internal.calls_matching(filters)
WHERE program IS NOT NULL AND internal.is_counted(outcome);

-- A command that passes in under half the time at which it was killed was stuck, not slow.
CREATE OR REPLACE MACRO internal.stall_counts(filters) AS TABLE
SELECT program, sum(kills) AS stall_count
FROM (
    SELECT program, count(*) FILTER (killed) AS kills
    FROM internal.timed_runs(filters) SEMI JOIN (FROM internal.timed_runs(filters) WHERE killed) USING (program, command)
    GROUP BY program, command
    HAVING 2 * max(took_ms) FILTER (passed) < min(cut_ms)
)
GROUP BY program;

CREATE OR REPLACE MACRO internal.run_times(filters) AS TABLE
SELECT
    program,
    count(*) AS call_count,
    quantile_disc(took_ms, [0.5, 0.95, 0.99]) AS quantiles,
    max(took_ms) AS max_ms,
    count(*) FILTER (killed) AS timeout_count,
    coalesce(sum(lost_ms), 0)::BIGINT AS lost_ms,
    max(cut_ms)::BIGINT AS killed_after_ms,
    arg_max(command, started_at) FILTER (killed) AS last_killed_command,
    count(*) FILTER (passed) AS pass_count,
    count(*) FILTER (took_ms > 800 * timeout_s) AS close_count
FROM internal.timed_runs(filters)
GROUP BY program;

CREATE OR REPLACE MACRO internal.timeout_verdicts(filters) AS TABLE
SELECT
    *,
    CASE
        WHEN timeout_count = 0 AND close_count > 0 THEN 'close'
        WHEN timeout_count = 0 THEN 'fine'
        WHEN stall_count = timeout_count THEN 'stalls'
        WHEN pass_count = 0 THEN 'never_finished'
        ELSE 'too_short'
    END AS verdict,
    greatest(
        2 * quantiles[3], CASE WHEN verdict = 'stalls' THEN 1 ELSE 2 END * killed_after_ms
    ) / 1000 AS need_s
FROM internal.run_times(filters) LEFT JOIN internal.stall_counts(filters) USING (program);

CREATE OR REPLACE MACRO internal.program_timeouts(filters) AS TABLE
SELECT
    program, call_count, quantiles[1] AS median_ms, quantiles[2] AS p95_ms, max_ms,
    timeout_count, killed_after_ms, lost_ms, last_killed_command, verdict,
    coalesce(
        [step FOR step IN [10, 30, 60, 120, 300, 600, 1200, 1800] IF step >= need_s][1],
        ceil(need_s / 3600)::BIGINT * 3600
    ) AS suggested_timeout_s
FROM internal.timeout_verdicts(filters);

CREATE OR REPLACE VIEW program_timeouts AS FROM internal.program_timeouts(internal.no_filters());
