-- When did an agent confirm that all was well?
CREATE OR REPLACE VIEW heartbeats AS
SELECT id, make_timestamp(ts) AS recorded_at, session_id, agent, project, project_id
FROM internal.events_in_projects
WHERE kind = 'heartbeat';
