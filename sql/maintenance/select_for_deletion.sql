-- Which events go? Those of the variable `session`, of `project`, or from `before`, and all others
-- about the same calls: other observations, forks' copies and ratings.

-- A session that the user named is also known by its host's id.
CREATE TEMP TABLE chosen_sessions AS
SELECT getvariable('session')::VARCHAR AS name WHERE name IS NOT NULL
UNION
SELECT coalesce(host_session, session_id) FROM internal.events WHERE kind = 'session'
GROUP BY ALL HAVING bool_and(session_id = getvariable('session'));

CREATE TEMP VIEW placed_events AS
SELECT
    events.rowid AS row_id,
    events.*,
    getvariable('project') = coalesce(folders.project_id, events.project_id) AS in_project
FROM internal.events
LEFT JOIN internal.folders ON folders.cwd = events.cwd AND seen_project_id = events.project_id
    AND folders.checkout IS NOT DISTINCT FROM events.checkout;

-- The folders, ids and checkouts by which events know the project, and know no other project.
CREATE TEMP TABLE chosen_names AS
SELECT name FROM (
    SELECT unnest([cwd, project_id, checkout]) AS name, in_project
    FROM (SELECT DISTINCT cwd, project_id, checkout, in_project FROM placed_events)
    UNION ALL SELECT getvariable('project')::VARCHAR, true
)
WHERE name IS NOT NULL GROUP BY name HAVING bool_and(in_project IS true);

CREATE TEMP VIEW marked_events AS
SELECT *, coalesce(is_old OR in_session OR in_project, false) AS is_chosen
FROM (
    SELECT
        *,
        coalesce(ended_at, started_at, ts) AS seen_at,
        seen_at < getvariable('before') AS is_old,
        session_id IN (FROM chosen_sessions) OR host_session IN (FROM chosen_sessions) AS in_session
    FROM placed_events
);

CREATE TEMP VIEW marked_calls AS
SELECT
    id, aliases,
    coalesce(
        epoch_us(started_at) < getvariable('before') OR session_id IN (FROM chosen_sessions)
            OR project_id = getvariable('project'),
        false
    ) AS is_chosen
FROM internal.calls;

-- A fork's copy of a call that stays is an alias of that call, and so is not the fork's own.
CREATE TEMP TABLE deleted_refs AS
SELECT unnest(list_append(aliases, id)) AS ref FROM marked_calls WHERE is_chosen
UNION (
    SELECT ref FROM marked_events WHERE is_chosen AND ref IS NOT NULL
    EXCEPT SELECT unnest(list_append(aliases, id)) FROM marked_calls WHERE NOT is_chosen
);

-- These identify the copies in a later fork. `prune` keeps none, or they would pile up without end.
CREATE TEMP TABLE deleted_origins AS
SELECT DISTINCT origin FROM internal.events SEMI JOIN deleted_refs USING (ref)
WHERE origin IS NOT NULL AND getvariable('before') IS NULL;

INSERT INTO deleted_refs
SELECT ref FROM internal.events SEMI JOIN deleted_origins USING (origin)
EXCEPT FROM deleted_refs;

CREATE TEMP TABLE deleted_events AS
SELECT
    row_id, kind, session_id, host_session, project_id,
    -- An id for the tombstones, where no time or name in them would keep the event out.
    CASE
        WHEN is_old THEN NULL
        -- The end of a call that still runs will be later than any time in them.
        WHEN ref IN (SELECT id FROM internal.calls WHERE outcome = 'unknown')
            AND ref IN (FROM deleted_refs) THEN ref
        WHEN (in_session OR cwd IN (FROM chosen_names)) AND seen_at <= getvariable('now') THEN NULL
        WHEN ref IN (FROM deleted_refs) THEN ref
        ELSE id
    END AS tombstone
FROM marked_events
WHERE is_chosen
    OR ref IN (FROM deleted_refs)
    OR target IN (FROM deleted_refs)
    OR id IN (SELECT id FROM internal.ratings WHERE call_id IN (FROM deleted_refs));

CREATE TEMP VIEW kept_folders AS
SELECT DISTINCT cwd, project_id, coalesce(checkout, '')
FROM placed_events WHERE row_id NOT IN (SELECT row_id FROM deleted_events);

-- The sessions to derive again, and those of which nothing is left.
CREATE TEMP TABLE affected_sessions AS
WITH direct AS (SELECT session_id FROM deleted_events UNION SELECT host_session FROM deleted_events),
every AS (
    FROM direct
    UNION SELECT one FROM internal.related_sessions WHERE other IN (FROM direct)
    UNION SELECT other FROM internal.related_sessions WHERE one IN (FROM direct)
),
kept AS (
    SELECT DISTINCT session_id, host_session FROM internal.events
    WHERE rowid NOT IN (SELECT row_id FROM deleted_events)
)
SELECT
    session_id,
    session_id IN (FROM direct) IS true AS loses_events,
    session_id IN (SELECT session_id FROM kept UNION SELECT host_session FROM kept) IS NOT true
        AS is_emptied
FROM every WHERE session_id IS NOT NULL;
