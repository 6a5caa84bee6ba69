-- Note which sessions must be derived together because of the events of batch $1: a named session
-- and the host's own, a fork and its parent, a rating and the call that it names.

INSERT INTO internal.related_sessions
WITH new AS MATERIALIZED (
    SELECT session_id, host_session, origin, ref, target FROM internal.events WHERE batch = $1
)
FROM (
    SELECT session_id AS one, host_session AS other FROM new
    UNION SELECT new.session_id, copy.session_id FROM internal.events AS copy JOIN new USING (origin)
    UNION SELECT new.session_id, call.session_id
        FROM internal.events AS call JOIN new ON call.ref = new.target
    UNION SELECT rating.session_id, new.session_id
        FROM internal.events AS rating JOIN new ON rating.target = new.ref
)
WHERE one <> other
EXCEPT FROM internal.related_sessions;
