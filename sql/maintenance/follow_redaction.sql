-- Take out of the derived tables what the events in `redacted` said before they were redacted.

DELETE FROM internal.folders
WHERE (cwd, seen_project, seen_project_id) NOT IN (
    SELECT (cwd, project, project_id) FROM internal.events
) OR remote NOT IN (SELECT remote FROM internal.events WHERE remote IS NOT NULL);

UPDATE internal.folders SET entered_from = NULL
WHERE entered_from NOT IN (SELECT cwd FROM internal.folders);

CREATE OR REPLACE TEMP TABLE renamed AS
SELECT DISTINCT old_session_id AS old, session_id AS new FROM redacted WHERE old <> new;

UPDATE internal.sessions SET session_id = new FROM renamed WHERE session_id = old;
UPDATE internal.related_sessions SET one = new FROM renamed WHERE one = old;
UPDATE internal.related_sessions SET other = new FROM renamed WHERE other = old;
DELETE FROM internal.calls WHERE session_id IN (SELECT old FROM renamed);
DELETE FROM internal.failures WHERE session_id IN (SELECT old FROM renamed);
DELETE FROM internal.ratings WHERE session_id IN (SELECT old FROM renamed);
