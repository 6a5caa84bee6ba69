-- Replace the derived rows of the sessions in `scope`, writing only those that differ.

CREATE OR REPLACE TEMP TABLE new_ratings AS
SELECT *, hash(*COLUMNS(*)) AS row_hash FROM (
    SELECT
        id, make_timestamp(ts) AS rated_at, session_id, agent,
        coalesce(folders.project, gathered.project) AS project,
        coalesce(folders.project_id, gathered.project_id) AS project_id,
        tool, score, summary, attached.ticket, attached.call_id, target
    FROM gathered JOIN attached USING (id)
    LEFT JOIN internal.folders
        ON folders.cwd = gathered.cwd AND seen_project_id = gathered.project_id
    WHERE kind = 'rating'
);

CREATE OR REPLACE TEMP TABLE new_calls AS
WITH tickets AS (
    SELECT session_id, began, max(ticket) AS last_ticket FROM (
        SELECT session_id, began, own_ticket AS ticket FROM merged WHERE own_ticket IS NOT NULL
        UNION ALL
        SELECT session_id, epoch_us(rated_at), ticket FROM new_ratings WHERE ticket IS NOT NULL
    ) GROUP BY ALL
)
SELECT *, hash(*COLUMNS(*)) AS row_hash FROM (
    SELECT
        call.id,
        make_timestamp(call.began) AS started_at,
        call.session_id,
        subagent_id,
        call.agent,
        model,
        call.project,
        call.project_id,
        cwd,
        call.tool,
        program,
        task,
        command,
        -- A worktree inside the repository has the same files.
        CASE WHEN starts_with(file, root || '/') THEN
            regexp_replace(file[length(root) + 2:], '^[.]([a-z]+/)?worktrees/[^/]+/', '')
        ELSE file END AS target,
        host_call_id,
        CASE WHEN call.tool <> 'Bash' THEN 'tool' WHEN expected THEN 'shell-expected' ELSE 'shell' END
            AS call_type,
        outcome,
        exit_code,
        ending = 'timeout' AS timed_out,
        if(outcome = 'denied', NULL, time_limit.seconds) AS timeout_s,
        if(outcome = 'denied', NULL, time_limit.source) AS timeout_source,
        CASE
            WHEN duration_ms IS NOT NULL THEN duration_ms
            WHEN waited OR ended < call.began THEN NULL
            -- No file takes half a minute to read or write; someone was asked for approval.
            WHEN file IS NOT NULL AND ended - call.began > 30e6 THEN NULL
            ELSE (ended - call.began) // 1000
        END AS duration_ms,
        call.duration_ms IS NOT NULL AS is_timed,
        tokens,
        cost_usd,
        CASE
            WHEN masked_result = 'failed' THEN coalesce(error, suspect)
            WHEN outcome <> 'ok' THEN error
        END AS error,
        coalesce(rating.ticket, own_ticket, last_ticket) AS ticket,
        rating.score,
        tracked AND (seen_live OR recording) AS rateable,
        exit_masked,
        masked_result,
        masked_evidence,
        signature,
        former_signatures,
        signature_text,
        failure_class,
        CASE WHEN masked_result = 'failed' THEN suspect END AS suspect,
        internal.is_edit(effect, call.tool, outcome) AS is_edit,
        is_check,
        check_kind,
        recovery_ms,
        resolution,
        fix,
        fix_kind,
        fix_value,
        origins.origin,
        aliases,
        adapter_version,
        facts_version
    FROM merged AS call
    LEFT JOIN new_ratings AS rating ON rating.call_id = call.id
    LEFT JOIN signed ON signed.id = call.id
    LEFT JOIN resolved ON resolved.id = call.id
    LEFT JOIN origins ON origins.id = call.id
    LEFT JOIN costs ON costs.id = call.id
    ASOF LEFT JOIN tickets ON tickets.session_id = call.session_id AND tickets.began <= call.began
);

CREATE OR REPLACE TEMP TABLE old_calls AS
SELECT rowid AS row_id, row_hash FROM internal.calls SEMI JOIN scope USING (session_id)
WHERE revision >= getvariable('since');

DELETE FROM internal.calls
WHERE revision >= getvariable('since')
    AND rowid IN (SELECT row_id FROM old_calls ANTI JOIN new_calls USING (row_hash));

INSERT INTO internal.calls BY NAME
SELECT *, getvariable('batch') AS revision FROM new_calls ANTI JOIN old_calls USING (row_hash);

DELETE FROM internal.ratings
WHERE session_id IN (SELECT session_id FROM scope)
    AND row_hash NOT IN (SELECT row_hash FROM new_ratings);

INSERT INTO internal.ratings BY NAME
SELECT *, getvariable('batch') AS revision
FROM new_ratings ANTI JOIN internal.ratings USING (row_hash);

DELETE FROM internal.daily_counts
WHERE revision >= getvariable('since') AND session_id IN (SELECT session_id FROM scope);

INSERT INTO internal.daily_counts BY NAME
SELECT
    * EXCLUDE (tokens, cost_usd) REPLACE (date_trunc('day', started_at) AS started_at),
    count(*) AS weight,
    sum(tokens) AS tokens,
    sum(cost_usd) AS cost_usd,
    getvariable('batch') AS revision
FROM (
    SELECT
        started_at, session_id, agent, model, project, project_id, tool, program, ticket,
        task, outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd
    FROM new_calls
    UNION ALL BY NAME
    SELECT rated_at AS started_at, session_id, agent, project, project_id, tool, ticket, score
    FROM new_ratings WHERE call_id IS NULL
)
GROUP BY ALL;

UPDATE internal.sessions SET derivation_version = getvariable('derivation_version')
WHERE derivation_version <> getvariable('derivation_version') AND session_id IN (FROM scope);
