-- Relate each session to those that hold a copy of one of its calls.

INSERT INTO internal.related_sessions
SELECT DISTINCT fresh.session_id, other.session_id
FROM internal.events AS other JOIN fresh USING (origin)
WHERE other.session_id <> fresh.session_id
EXCEPT SELECT * FROM internal.related_sessions;
