-- How long does each program usually take, what was killed, and which limit would fit?

-- The limit that a command has unless it is given another. A report sets it from the config,
-- with 2^62 for none.
CREATE OR REPLACE MACRO internal.usual_limit_ms() AS
    coalesce(getvariable('usual_limit_ms')::BIGINT, 60000);

-- A duration that the host did not measure may hold a wait for approval, so it only bounds the run.
CREATE OR REPLACE MACRO internal.bounded_runs(filters) AS TABLE
SELECT
    hash(project_id, program, task) AS task_key,
    project, project_id, program, task, command, started_at, timeout_s, duration_ms, is_timed,
    timeout_source, is_check, check_kind, was_listening,
    outcome = 'timeout' AS killed,
    outcome = 'ok' AS passed,
    timeout_source = 'native' AND timeout_s IS NULL AS in_background,
    CASE WHEN killed THEN coalesce(timeout_s * 1000, duration_ms) END AS cut_ms,
    CASE WHEN killed THEN duration_ms END AS lost_ms,
    -- What outlasted a limit of harnez's and was not killed spent the time waiting.
    CASE WHEN NOT timed_out AND (
        is_timed OR duration_ms <= coalesce(
            CASE WHEN timeout_source = 'native' THEN NULL ELSE timeout_s * 1000 END, 600000
        )
    ) THEN duration_ms END AS bound_ms
FROM internal.calls_matching(filters)
WHERE program IS NOT NULL AND internal.is_counted(outcome);

-- The kills that came sooner into a run than any earlier one of their task. There are very few, so
-- joining them costs far less than a window over all calls.
CREATE OR REPLACE MACRO internal.shortest_cuts(filters) AS TABLE
SELECT
    task_key, earlier_cut_ms, min(started_at) AS since,
    lead(since, 1, 'infinity') OVER (PARTITION BY task_key ORDER BY since) AS until
FROM (
    SELECT
        task_key, started_at,
        min(cut_ms) OVER (PARTITION BY task_key ORDER BY started_at) AS earlier_cut_ms
    FROM internal.bounded_runs(filters) WHERE killed
)
GROUP BY task_key, earlier_cut_ms;

-- A retry passed under a longer limit than one that had killed its task.
CREATE OR REPLACE MACRO internal.runs_with_retries(filters) AS TABLE
SELECT
    runs.*,
    passed AND in_background IS NOT TRUE
        AND coalesce(
            timeout_s * 1000 > earlier_cut_ms,
            (is_timed OR timeout_source = 'prefix') AND bound_ms > earlier_cut_ms,
            false
        )
        AND coalesce(2 * duration_ms >= earlier_cut_ms, true) AS is_retry
FROM internal.bounded_runs(filters) AS runs
LEFT JOIN internal.shortest_cuts(filters) AS cuts
    ON cuts.task_key = runs.task_key AND started_at >= since AND started_at < until;

CREATE OR REPLACE MACRO internal.task_habits(filters) AS TABLE
SELECT
    task_key,
    count(*) FILTER (2 * bound_ms > internal.usual_limit_ms()) AS long_count,
    median(bound_ms) AS median_bound_ms,
    -- Tests may listen on a port too, but they end when they are given the time.
    bool_or(was_listening IS TRUE) AND NOT bool_or((is_retry AND is_check) IS TRUE) AS is_server
FROM internal.runs_with_retries(filters)
GROUP BY task_key;

-- `job` is the program, or with `by_task` the task in its project.
--
-- A duration that was not measured shows a need for time in two cases: the task is a build or a
-- check that is slow as a rule, or the call is a retry.
CREATE OR REPLACE MACRO internal.timed_runs(filters, by_task) AS TABLE
SELECT
    CASE WHEN by_task THEN concat(project_id, ' ', task) ELSE program END AS job, *,
    is_timed OR (
        (is_check OR check_kind IS NOT NULL) AND long_count >= 2
        AND CASE WHEN is_check THEN 2 ELSE 1 END * median_bound_ms > internal.usual_limit_ms()
    ) AS is_run_time,
    CASE WHEN is_run_time OR is_retry OR bound_ms <= internal.usual_limit_ms()
        THEN bound_ms END AS took_ms,
    CASE WHEN NOT is_server AND in_background IS NOT TRUE AND (is_run_time OR is_retry)
        THEN took_ms END AS needed_ms,
    CASE
        WHEN is_retry AND NOT is_server AND NOT is_timed THEN least(1.5 * took_ms, timeout_s * 1000)
        ELSE 1.5 * needed_ms
    END AS enough_ms
FROM internal.runs_with_retries(filters)
JOIN internal.task_habits(filters) USING (task_key);

-- A command that passes in under half the time at which it was killed was stuck, not slow.
CREATE OR REPLACE MACRO internal.stall_counts(filters, by_task) AS TABLE
SELECT job, sum(kills) AS stall_count
FROM (
    SELECT job, count(*) FILTER (killed) AS kills
    FROM internal.timed_runs(filters, by_task)
    WHERE NOT is_server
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
    max(needed_ms) AS longest_ms,
    max(enough_ms) AS enough_ms,
    count(*) FILTER (killed) AS timeout_count,
    count(*) FILTER (killed AND NOT is_server) AS cut_count,
    max(cut_ms) FILTER (NOT is_server) AS longest_cut_ms,
    count(*) FILTER (is_retry AND NOT is_server) AS retry_count,
    coalesce(sum(lost_ms), 0)::BIGINT AS lost_ms,
    max(cut_ms)::BIGINT AS killed_after_ms,
    arg_max(command, started_at) FILTER (killed) AS last_killed_command,
    count(*) FILTER (passed) AS pass_count,
    count(*) FILTER (needed_ms > 800 * timeout_s) AS close_count,
    count(*) FILTER (needed_ms > internal.usual_limit_ms()) AS slow_count
FROM internal.timed_runs(filters, by_task)
GROUP BY job;

CREATE OR REPLACE MACRO internal.timeout_verdicts(filters, by_task) AS TABLE
SELECT
    *, quantiles[1] AS median_ms, quantiles[2] AS p95_ms,
    CASE
        WHEN cut_count = 0 AND close_count > 0 THEN 'close'
        WHEN cut_count = 0 AND slow_count > 0 THEN 'slow'
        WHEN timeout_count = 0 THEN 'fine'
        WHEN cut_count = 0 THEN 'listens'
        WHEN stall_count = cut_count AND retry_count = 0 THEN 'stalls'
        WHEN pass_count = 0 THEN 'never_finished'
        ELSE 'too_short'
    END AS verdict,
    CASE WHEN verdict NOT IN ('fine', 'listens', 'stalls')
        THEN greatest(enough_ms, 2 * longest_cut_ms) / 1000 END AS need_s,
    CASE WHEN need_s IS NOT NULL THEN greatest(
        coalesce(
            [step FOR step IN [10, 30, 60, 120, 300, 600, 1200, 1800] IF step >= need_s][1],
            ceil(need_s / 3600)::BIGINT * 3600
        ),
        -- What was stopped at a short limit of its own should get no less than any other command.
        nullif(internal.usual_limit_ms(), 1::BIGINT << 62) // 1000
    ) END AS suggested_timeout_s
FROM internal.run_times(filters, by_task)
LEFT JOIN internal.stall_counts(filters, by_task) USING (job);

CREATE OR REPLACE MACRO internal.program_timeouts(filters) AS TABLE
SELECT
    job AS program, call_count, median_ms, p95_ms, max_ms, timeout_count, killed_after_ms, lost_ms,
    last_killed_command, verdict, suggested_timeout_s, slow_count
FROM internal.timeout_verdicts(filters, false);

CREATE OR REPLACE VIEW program_timeouts AS FROM internal.program_timeouts(internal.no_filters());
