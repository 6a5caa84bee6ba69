-- Gather the events of the sessions in `scope`.

SET VARIABLE since = (
    SELECT min(first_batch) FROM internal.sessions SEMI JOIN scope USING (session_id)
);

CREATE OR REPLACE TEMP VIEW gathered AS
SELECT
    *,
    coalesce(host_session, session_id) AS own_session,
    -- The command is absent or cut, so the event keeps its facts. Releases before format 2 also
    -- stored them beside a whole command; those are not used.
    exit_masked IS NOT NULL AND (command IS NULL OR contains(command, E'\n[…]\n')) AS keeps_facts
FROM internal.events SEMI JOIN scope USING (session_id)
WHERE batch >= getvariable('since');

DELETE FROM internal.commands
WHERE derivation_version <> getvariable('derivation_version') AND session_id IN (FROM scope);
