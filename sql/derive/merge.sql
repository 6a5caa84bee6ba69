-- Merge the events of each call into one row, and decide its outcome. A hook must know a failure
-- before this runs, so tests/agent/tips/test_failure.py holds the two to one table of cases.

CREATE OR REPLACE TEMP TABLE merged AS
WITH ranked AS (
    SELECT
        classified.*,
        coalesce(joined.call, classified.ref) AS call,
        -- A `harnez exec` that a host's call ran may give the limit, but not how that call ended.
        source = 'exec' AND joined.call IS NOT NULL AS is_inner,
        -- The source nearest to the process is believed first, and of one source the last word.
        (CASE source WHEN 'wrapper' THEN 0 WHEN 'hook' THEN 1 WHEN 'exec' THEN 3 ELSE 2 END::BIGINT << 60)
            + ((4503599627370495 - ts) << 8) + (hash(id) % 256)::BIGINT AS rank
    FROM classified LEFT JOIN joined USING (ref)
),
folded AS (
    SELECT
        call AS id,
        nullif(list_sort(list(DISTINCT ref) FILTER (ref <> call)), []) AS aliases,
        min(own_session) AS own_session,
        min(session_id) FILTER (host_session IS NOT NULL) AS chosen_session,
        min(origin) AS origin,
        min(adapter_version) AS adapter_version,
        min(facts_version) AS facts_version,
        coalesce(bool_or(inherited), false) AS inherited,
        coalesce(arg_min(started_at, rank), min(ended_at), min(ts)) AS began,
        min(ended_at) FILTER (NOT is_inner) AS ended,
        min(ts) FILTER (source = 'record') AS reported_at,
        arg_min(duration_ms, rank) FILTER (NOT is_inner) AS duration_ms,
        coalesce(bool_or(waited), false) AS waited,
        arg_min(host_call_id, rank) AS host_call_id,
        arg_min(subagent_id, rank) AS subagent_id,
        arg_min(agent, rank) AS agent,
        arg_min(model, rank) AS model,
        arg_min(project, rank) AS seen_project,
        arg_min(project_id, rank) AS seen_project_id,
        arg_min(cwd, rank) AS cwd,
        arg_min(file, rank) AS file,
        min(request) AS request,
        max(input_tokens) AS input_tokens,
        max(cache_read_tokens) AS cache_read_tokens,
        max(cache_write_tokens) AS cache_write_tokens,
        max(output_tokens) AS output_tokens,
        arg_min(task, rank) AS task,
        arg_min(check_kind, rank) AS check_kind,
        arg_min(tool, rank) AS tool,
        arg_min(program, rank) AS program,
        arg_min(command, rank) AS command,
        arg_min(digest, rank) AS digest,
        arg_min(effect, rank) AS effect,
        coalesce(arg_min(is_check, rank), false) AS is_check,
        arg_min(exit_code, rank) AS exit_code,
        arg_min(status, rank) AS status,
        -- A host has the command's output; exec has only its own message.
        coalesce(
            arg_min(error, rank) FILTER (source NOT IN ('wrapper', 'exec')), arg_min(error, rank)
        ) AS error,
        arg_min(suspect, rank) AS suspect,
        arg_min(status_result, rank) AS status_result,
        -- Format 1 kept only the line that shows a failure.
        coalesce(arg_min(output_result, rank), if(count(suspect) > 0, 'failed', NULL))
            AS output_result,
        -- Ctrl-B lifts a limit after the watchdog has recorded it, so here the last word counts.
        arg_max(
            {'seconds': timeout_s, 'source': timeout_source}, (NOT is_inner, ts, -rank)
        ) FILTER (timeout_source IS NOT NULL) AS time_limit,
        coalesce(arg_max(ticket, rank), arg_min(branch_ticket, rank)) AS own_ticket,
        coalesce(arg_min(tracked, rank), false) AS tracked,
        bool_or(source <> 'transcript') AS seen_live,
        coalesce(bool_or(recording), false) AS recording,
        coalesce(bool_or(expected), false) AS expected,
        coalesce(arg_min(exit_masked, rank), false) AS exit_masked,
        coalesce(arg_min(one_is_answer, rank), false) AS one_is_answer,
        coalesce(arg_min(two_is_answer, rank), false) AS two_is_answer,
        coalesce(arg_min(silent_one_is_answer, rank), false) AS silent_one_is_answer,
        coalesce(bool_or(runs_rate), false) AS runs_rate,
        coalesce(arg_min(only_rates, rank), false) AS only_rates,
        bool_or(source = 'wrapper') AS did_run,
        count(command) > 0 AND bool_or(status IS NOT NULL AND source IN ('hook', 'transcript'))
            AS would_keep_error,
        -- A command may go on after Esc. Its transcript then tells of a second, real end.
        coalesce(
            max(ts) FILTER (source = 'transcript' AND status <> 'cancelled' AND exit_code IS NOT NULL)
                > max(ts) FILTER (status = 'cancelled'),
            false
        ) AND NOT bool_or(status = 'cancelled' AND source <> 'transcript') AS went_on,
        list(status) FILTER (status NOT IN ('ok', 'failed') AND NOT is_inner) AS statuses,
        coalesce(bool_or(status = 'timeout' AND is_inner), false) AS inner_timed_out
    FROM ranked
    GROUP BY call
),
named_sessions AS (
    SELECT own_session, arg_max(session_id, (ts, id)) AS session_name
    FROM gathered WHERE kind = 'session' AND host_session IS NOT NULL GROUP BY ALL
),
decided AS (
    SELECT
        * REPLACE (began + turn AS began, ended + turn AS ended),
        CASE
            WHEN status = 'ok' AND did_run THEN 'ok'
            WHEN 'denied' IN statuses AND NOT did_run THEN 'denied'
            WHEN 'timeout' IN statuses OR (inner_timed_out AND exit_code = 124) THEN 'timeout'
            WHEN 'cancelled' IN statuses AND NOT went_on THEN 'cancelled'
            WHEN status = 'ok' THEN 'ok'
            WHEN status IS NULL OR status = 'denied' THEN 'unknown'
            WHEN 'benign' IN statuses THEN 'benign'
            WHEN exit_code = 1 AND one_is_answer THEN 'benign'
            WHEN exit_code = 2 AND two_is_answer THEN 'benign'
            -- Where no source could have stored an error, its absence says nothing.
            WHEN exit_code = 1 AND silent_one_is_answer AND error IS NULL AND would_keep_error
                THEN 'benign'
            ELSE 'failed'
        END AS ending
    FROM (
        -- A reporter's clock may tick by the second. Its calls of one moment are set a microsecond
        -- apart, in the order in which they came.
        SELECT *, count(reported_at) OVER (
            PARTITION BY own_session, began ORDER BY reported_at NULLS FIRST, id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS turn
        FROM folded
    )
    WHERE tool IS NOT NULL AND NOT only_rates
)
SELECT
    decided.* EXCLUDE (statuses),
    coalesce(folders.project, decided.seen_project) AS project,
    coalesce(folders.project_id, decided.seen_project_id) AS project_id,
    folders.root,
    CASE WHEN exit_masked AND ending IN ('ok', 'benign') THEN
        nullif(coalesce(status_result, output_result), if(expected, 'failed', ''))
    END AS masked_result,
    CASE WHEN masked_result IS NOT NULL THEN if(status_result IS NULL, 'output', 'status') END
        AS masked_evidence,
    coalesce(chosen_session, session_name, own_session) AS session_id,
    CASE
        WHEN expected AND ending IN ('failed', 'timeout', 'benign') THEN 'expected' ELSE ending
    END AS outcome
FROM decided
LEFT JOIN named_sessions USING (own_session)
LEFT JOIN internal.folders USING (cwd, seen_project_id);
