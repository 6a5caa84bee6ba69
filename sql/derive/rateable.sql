-- The calls that a rating might attach to.

SELECT
    id, aliases, session_id, began, ended, tool, program, internal.is_failure(outcome), runs_rate,
    own_ticket
FROM merged
WHERE session_id IN (
    SELECT session_id FROM gathered WHERE kind = 'rating'
    UNION SELECT one FROM internal.related_sessions
    UNION SELECT other FROM internal.related_sessions
)
ORDER BY began, id;
