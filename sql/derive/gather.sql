-- Gather the events of the sessions in `scope`.

SET VARIABLE since = (
    SELECT min(first_batch) FROM internal.sessions SEMI JOIN scope USING (session_id)
);

CREATE OR REPLACE TEMP VIEW gathered AS
SELECT *, coalesce(host_session, session_id) AS own_session
FROM internal.events SEMI JOIN scope USING (session_id)
WHERE batch >= getvariable('since');
