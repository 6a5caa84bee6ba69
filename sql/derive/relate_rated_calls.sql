-- Relate a rating's session to that of the call which it names.

INSERT INTO internal.related_sessions
SELECT DISTINCT fresh.session_id, other.session_id
FROM internal.events AS other JOIN fresh ON fresh.target = other.ref
WHERE other.session_id <> fresh.session_id
EXCEPT SELECT * FROM internal.related_sessions;
