-- Which sessions are swept: the one named, or all since a time? For each: did it run wholly in
-- other projects, did a host run it, and what does that call it? A terminal has no transcript, nor
-- has an agent that reports by `harnez record`.
SELECT
    session_id AS id,
    coalesce(bool_and($project::VARCHAR NOT IN (project_id, lower(project))), false) AS is_elsewhere,
    coalesce(bool_or(list_contains($hosts::VARCHAR[], agent)), false) AS has_transcript,
    list(DISTINCT coalesce(host_session, session_id)).list_sort() AS host_ids
FROM internal.events_in_projects
WHERE session_id = $session_id::VARCHAR OR ts >= epoch_us($since::TIMESTAMP)
GROUP BY session_id
ORDER BY max(ts) DESC, session_id
