-- Add the events of `arrived` that are new, and note which sessions they touch and relate.

INSERT INTO internal.sessions
SELECT DISTINCT name, getvariable('batch'), getvariable('derivation_version')
FROM (SELECT unnest([session_id, host_session]) AS name FROM arrived)
WHERE name IS NOT NULL AND name NOT IN (SELECT session_id FROM internal.sessions);

SET VARIABLE since = (
    SELECT min(first_batch) FROM internal.sessions SEMI JOIN arrived USING (session_id)
);

INSERT INTO internal.events BY NAME
SELECT getvariable('batch') AS batch, * FROM arrived
ANTI JOIN (
    SELECT id, session_id FROM internal.events WHERE batch >= getvariable('since')
) USING (id, session_id);

CREATE OR REPLACE TEMP VIEW fresh AS
SELECT * FROM internal.events WHERE batch = getvariable('batch');

INSERT INTO internal.related_sessions
(
    SELECT session_id, host_session FROM fresh WHERE host_session IS NOT NULL
    UNION
    SELECT rating.session_id, fresh.session_id
    FROM internal.ratings AS rating JOIN fresh ON fresh.ref = rating.target
    WHERE rating.session_id <> fresh.session_id
)
EXCEPT SELECT * FROM internal.related_sessions;
