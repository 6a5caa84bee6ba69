-- How often do calls fail? The metrics of sql/metrics.sql, under the same view names.

-- Every metric, by one or two columns of `scored_between`.
CREATE OR REPLACE VIEW metrics_between AS
WITH
    outcome IN ('failed', 'timeout') AS is_failure,
    outcome IN ('ok', 'benign', 'expected', 'failed', 'timeout') AS is_counted,
    coalesce(masked_result = 'failed', false) AS is_hidden
SELECT
    {by:Identifier} AS first_key,
    {then_by:Identifier} AS second_key,
    countIf(is_counted) AS call_count,
    countIf(is_failure) AS failure_count,
    failure_count / nullIf(call_count, 0) AS failure_rate,
    countIf(is_failure AND rateable) AS rateable_failure_count,
    countIf(is_failure AND rateable AND score IS NULL) AS unrated_failure_count,
    unrated_failure_count / nullIf(rateable_failure_count, 0) AS unrated_failure_rate,
    countIf(coalesce(score <= 3, false) AND NOT is_failure) AS miss_count,
    avg(score) AS avg_score,
    countIf(exit_masked AND is_counted) AS masked_count,
    countIf(is_hidden) AS hidden_failure_count,
    (failure_count + hidden_failure_count) / nullIf(call_count, 0) AS true_failure_rate,
    if(true_failure_rate > 0, sumIf(tokens, is_failure OR is_hidden), 0) AS lost_tokens,
    if(true_failure_rate > 0, round(sumIf(cost_usd, is_failure OR is_hidden), 6), 0) AS lost_usd,
    coalesce(sumIf(tokens, (is_failure OR is_hidden) AND cost_usd IS NULL), 0) AS unpriced_lost_tokens
FROM scored_between(first = {first:Date}, last = {last:Date})
GROUP BY first_key, second_key;

CREATE OR REPLACE VIEW metrics AS
SELECT * FROM metrics_between(
    by = {by:String}, then_by = {then_by:String}, first = '1970-01-01', last = '2149-01-01'
);

CREATE OR REPLACE VIEW failure_rates_by_agent AS
SELECT first_key AS agent, * EXCEPT (first_key, second_key)
FROM metrics(by = 'agent', then_by = 'agent');

CREATE OR REPLACE VIEW failure_rates_by_day AS
SELECT first_key AS day, * EXCEPT (first_key, second_key)
FROM metrics(by = 'day', then_by = 'day');

CREATE OR REPLACE VIEW failure_rates_by_model AS
SELECT first_key AS model, * EXCEPT (first_key, second_key)
FROM metrics(by = 'model', then_by = 'model');

CREATE OR REPLACE VIEW failure_rates_by_program AS
SELECT first_key AS program, * EXCEPT (first_key, second_key)
FROM metrics(by = 'program', then_by = 'program');

CREATE OR REPLACE VIEW failure_rates_by_project AS
SELECT first_key AS project, second_key AS project_id, * EXCEPT (first_key, second_key)
FROM metrics(by = 'project', then_by = 'project_id');

CREATE OR REPLACE VIEW failure_rates_by_session AS
SELECT first_key AS session_id, * EXCEPT (first_key, second_key)
FROM metrics(by = 'session_id', then_by = 'session_id');

CREATE OR REPLACE VIEW failure_rates_by_ticket AS
SELECT first_key AS ticket, * EXCEPT (first_key, second_key)
FROM metrics(by = 'ticket', then_by = 'ticket');

CREATE OR REPLACE VIEW failure_rates_by_tool AS
SELECT first_key AS tool, * EXCEPT (first_key, second_key)
FROM metrics(by = 'tool', then_by = 'tool');

-- Every share, by up to three columns. `name` is the task, or else the tool.
CREATE OR REPLACE VIEW shares AS
WITH
    outcome IN ('failed', 'timeout') OR coalesce(masked_result = 'failed', false) AS has_failed,
    coalesce(cause != 'no_file', false) AS is_set_up,
    coalesce(output_chars > 20000, false) AS is_large,
    coalesce(is_waiting, false) AS has_waited,
    if(tokens IS NULL, NULL, carried_tokens) AS carried,
    toInt64(1000 * greatest(600., coalesce(timeout_s + 10, 0))) AS longest_ms,
    if(duration_ms > longest_ms, longest_ms, duration_ms) AS tool_ms
SELECT
    {by:Identifier} AS first_key,
    {then_by:Identifier} AS second_key,
    {and_by:Identifier} AS third_key,
    sum(tokens) AS total_tokens,
    sum(tool_ms) AS total_ms,
    sum(if(has_waited, tool_ms, 0 * tool_ms)) AS waiting_ms,
    countIf(has_failed) AS failed_call_count,
    sum(if(has_failed, tokens, 0 * tokens)) AS failed_tokens,
    if(failed_tokens > total_tokens, 1, failed_tokens / nullIf(total_tokens, 0)) AS failed_token_share,
    sum(if(has_failed, tool_ms, 0 * tool_ms)) / nullIf(total_ms, 0) AS failed_time_share,
    countIf(is_set_up) AS setup_call_count,
    sum(if(is_set_up, tokens, 0 * tokens)) AS setup_tokens,
    if(setup_tokens > total_tokens, 1, setup_tokens / nullIf(total_tokens, 0)) AS setup_token_share,
    sum(if(is_set_up, tool_ms, 0 * tool_ms)) / nullIf(total_ms, 0) AS setup_time_share,
    countIf(has_failed AND NOT is_set_up) AS work_call_count,
    sum(if(has_failed AND NOT is_set_up, tokens, 0 * tokens)) AS work_tokens,
    if(work_tokens > total_tokens, 1, work_tokens / nullIf(total_tokens, 0)) AS work_token_share,
    sum(if(has_failed AND NOT is_set_up, tool_ms, 0 * tool_ms)) / nullIf(total_ms, 0) AS work_time_share,
    countIf(is_large) AS large_output_call_count,
    sum(if(is_large, carried, 0 * carried)) AS large_output_tokens,
    if(large_output_tokens > total_tokens, 1, large_output_tokens / nullIf(total_tokens, 0)) AS large_output_token_share,
    sum(if(is_large, tool_ms, 0 * tool_ms)) / nullIf(total_ms, 0) AS large_output_time_share,
    countIf(has_waited) AS waiting_call_count,
    sum(if(has_waited, tokens, 0 * tokens)) AS waiting_tokens,
    if(waiting_tokens > total_tokens, 1, waiting_tokens / nullIf(total_tokens, 0)) AS waiting_token_share,
    sum(if(has_waited, tool_ms, 0 * tool_ms)) / nullIf(total_ms, 0) AS waiting_time_share
FROM (
    SELECT *, coalesce(task, tool) AS name
    FROM rated_calls_between(first = '1970-01-01', last = '2149-01-01')
)
GROUP BY first_key, second_key, third_key;

CREATE OR REPLACE VIEW token_use_by_task AS
SELECT
    first_key AS project, second_key AS project_id, third_key AS task,
    * EXCEPT (first_key, second_key, third_key)
FROM shares(by = 'project', then_by = 'project_id', and_by = 'name');

CREATE OR REPLACE VIEW failure_rates_by_task AS
SELECT * EXCEPT (shared_task)
FROM (
    SELECT first_key AS task, * EXCEPT (first_key, second_key)
    FROM metrics(by = 'task', then_by = 'task')
) AS rates
GLOBAL LEFT JOIN (
    SELECT coalesce(first_key, '') AS shared_task, * EXCEPT (first_key, second_key, third_key)
    FROM shares(by = 'task', then_by = 'task', and_by = 'task')
) AS spent ON shared_task = coalesce(task, '')
SETTINGS join_use_nulls = 1;

CREATE OR REPLACE VIEW unrated_failures AS
SELECT * FROM calls WHERE outcome IN ('failed', 'timeout') AND rateable AND score IS NULL;

CREATE OR REPLACE VIEW suspected_failures AS
SELECT * FROM calls WHERE masked_result = 'failed';

-- The figures of sql/views/failure_signatures.sql, without its trend, fixes and summaries.
CREATE OR REPLACE VIEW failure_signatures AS
WITH assumeNotNull(
    coalesce(substringIndex(nullIf(failed_task, task), ' ', 1), program, tool)
) AS failed_program
SELECT
    signature,
    coalesce(min(call.signature_text), concat(
        -- The program that failed most often, and of equals the first in the alphabet.
        arraySort(
            (name, times) -> (-times, name),
            sumMap([failed_program], [toInt64(1)]).1,
            sumMap([failed_program], [toInt64(1)]).2
        )[1],
        ': ', min(call.failure_class)
    )) AS signature_text,
    min(call.failure_class) AS failure_class,
    countIf(outcome IN ('failed', 'timeout')) AS failure_count,
    uniqExact(session_id) AS session_count,
    toInt64(sum(least(
        coalesce(duration_ms, 0),
        toInt64(1000 * multiIf(
            coalesce(is_timed, false), greatest(600., coalesce(timeout_s + 10, 0)),
            coalesce(call.failure_class, '') IN ('usage', 'missing_program'), 5.,
            greatest(120., coalesce(timeout_s + 10, 0))
        ))
    ))) AS lost_ms,
    count(resolution) AS resolved_count,
    min(started_at) AS first_seen_at,
    max(started_at) AS last_seen_at,
    count() - failure_count AS hidden_failure_count,
    sum(tokens) AS lost_tokens,
    round(sum(cost_usd), 6) AS lost_usd,
    coalesce(sumIf(tokens, cost_usd IS NULL), 0) AS unpriced_lost_tokens
FROM rated_calls_between(first = '1970-01-01', last = '2149-01-01') AS call
WHERE signature IS NOT NULL
GROUP BY signature;

CREATE OR REPLACE VIEW check_failure_rates AS
WITH runs AS (
    SELECT *, countIf(status = 'ok') OVER (
        PARTITION BY session_id, project_id, tool ORDER BY ts, id
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS earlier_passes
    FROM (
        SELECT * FROM exported_events_between(first = '1970-01-01', last = '2149-01-01')
        WHERE kind = 'check' LIMIT 1 BY id
    )
),
tries AS (
    SELECT *, row_number() OVER (
        PARTITION BY session_id, project_id, tool, earlier_passes ORDER BY ts, id
    ) AS try_number
    FROM runs
)
SELECT
    tool AS check_name,
    agent,
    count() AS run_count,
    countIf(status = 'failed') AS failure_count,
    failure_count / run_count AS failure_rate,
    avgOrNullIf(try_number, status = 'ok') AS avg_tries_to_pass,
    avgOrNullIf(try_number, status = 'ok' AND try_number > 1) AS avg_tries_to_fix,
    maxOrNullIf(try_number, status = 'ok') AS max_tries_to_pass
FROM tries
GROUP BY check_name, agent;
