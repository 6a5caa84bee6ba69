-- Did a session run wholly in other projects, or without an agent, and what do hosts call it?
SELECT
    bool_and(project_id <> $project_id::VARCHAR) AS is_elsewhere,
    bool_and(agent IS NULL) AS is_terminals,
    list(DISTINCT coalesce(host_session, session_id)).list_sort() AS host_ids
FROM internal.events
WHERE session_id = $session_id
