-- How long does each program usually take, what was killed, and which limit would fit?

-- The limit that a command has unless it is given another. A report sets it from the config.
CREATE OR REPLACE MACRO internal.usual_limit_ms() AS
    coalesce(getvariable('usual_limit_ms')::BIGINT, 60000);

-- `job` is the program, or with `by_task` the task in its project. A long duration that the host
-- did not measure is mostly a wait for approval, unless its task is slow as a rule.
CREATE OR REPLACE MACRO internal.timed_runs(filters, by_task) AS TABLE
SELECT
    if(by_task, concat(project_id, ' ', task), program) AS job,
    project, project_id, program, task, command, started_at, timeout_s,
    outcome = 'timeout' AS killed,
    CASE WHEN NOT timed_out AND (
        is_timed OR duration_ms <= internal.usual_limit_ms() OR (
            duration_ms <= 600000
            AND (is_check OR check_kind IS NOT NULL OR count(*) OVER same_task >= 3)
            AND if(is_check, 2, 1) * median(duration_ms) OVER same_task > internal.usual_limit_ms()
        )
    ) THEN duration_ms END AS took_ms,
    CASE WHEN outcome = 'timeout' THEN coalesce(timeout_s * 1000, duration_ms) END AS cut_ms,
    CASE WHEN outcome = 'timeout' THEN duration_ms END AS lost_ms,
    outcome = 'ok' AS passed,
    timeout_source = 'native' AND timeout_s IS NULL AS in_background
FROM internal.calls_matching(filters)
WHERE program IS NOT NULL AND internal.is_counted(outcome)
WINDOW same_task AS (PARTITION BY project_id, task);

-- A command that passes in under half the time at which it was killed was stuck, not slow.
CREATE OR REPLACE MACRO internal.stall_counts(filters, by_task) AS TABLE
SELECT job, sum(kills) AS stall_count
FROM (
    SELECT job, count(*) FILTER (killed) AS kills
    FROM internal.timed_runs(filters, by_task)
    GROUP BY job, command
    HAVING 2 * max(took_ms) FILTER (passed) < min(cut_ms)
)
GROUP BY job;

CREATE OR REPLACE MACRO internal.run_times(filters, by_task) AS TABLE
SELECT
    job, min(project) AS project, min(project_id) AS project_id, min(task) AS task,
    count(*) AS call_count,
    quantile_disc(took_ms, [0.5, 0.95]) AS quantiles,
    max(took_ms) AS max_ms,
    max(took_ms) FILTER (in_background IS NOT TRUE) AS longest_ms,
    count(*) FILTER (killed) AS timeout_count,
    coalesce(sum(lost_ms), 0)::BIGINT AS lost_ms,
    max(cut_ms)::BIGINT AS killed_after_ms,
    arg_max(command, started_at) FILTER (killed) AS last_killed_command,
    count(*) FILTER (passed) AS pass_count,
    count(*) FILTER (took_ms > 800 * timeout_s) AS close_count,
    count(*) FILTER (took_ms > internal.usual_limit_ms() AND in_background IS NOT TRUE)
        AS slow_count
FROM internal.timed_runs(filters, by_task)
GROUP BY job;

CREATE OR REPLACE MACRO internal.timeout_verdicts(filters, by_task) AS TABLE
SELECT
    *, quantiles[1] AS median_ms, quantiles[2] AS p95_ms,
    CASE
        WHEN timeout_count = 0 AND close_count > 0 THEN 'close'
        WHEN timeout_count = 0 AND slow_count > 0 THEN 'slow'
        WHEN timeout_count = 0 THEN 'fine'
        WHEN stall_count = timeout_count THEN 'stalls'
        WHEN pass_count = 0 THEN 'never_finished'
        ELSE 'too_short'
    END AS verdict,
    if(verdict IN ('fine', 'stalls'), NULL, greatest(1.5 * longest_ms, 2 * killed_after_ms) / 1000)
        AS need_s,
    coalesce(
        [step FOR step IN [10, 30, 60, 120, 300, 600, 1200, 1800] IF step >= need_s][1],
        ceil(need_s / 3600)::BIGINT * 3600
    ) AS suggested_timeout_s
FROM internal.run_times(filters, by_task)
LEFT JOIN internal.stall_counts(filters, by_task) USING (job);

CREATE OR REPLACE MACRO internal.program_timeouts(filters) AS TABLE
SELECT
    job AS program, call_count, median_ms, p95_ms, max_ms, timeout_count, killed_after_ms, lost_ms,
    last_killed_command, verdict, suggested_timeout_s, slow_count
FROM internal.timeout_verdicts(filters, false);

CREATE OR REPLACE VIEW program_timeouts AS FROM internal.program_timeouts(internal.no_filters());
