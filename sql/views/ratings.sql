-- How did the agents score their calls?
CREATE OR REPLACE VIEW ratings AS
SELECT id, rated_at, session_id, tool, score, summary, ticket, call_id, agent, project, project_id
FROM internal.ratings;
