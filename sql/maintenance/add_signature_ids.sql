-- Add the signature ids in `their_ids` that this store's calls lack, and mark their sessions outdated.

CREATE OR REPLACE TEMP TABLE new_ids AS
FROM their_ids WHERE signature IS NOT NULL AND call_id IN (SELECT ref FROM internal.events)
EXCEPT SELECT id, signature FROM internal.failures
EXCEPT FROM internal.signature_ids;

UPDATE internal.sessions SET derivation_version = 0
WHERE session_id IN (SELECT session_id FROM internal.events WHERE ref IN (SELECT call_id FROM new_ids));

INSERT INTO internal.signature_ids FROM new_ids;
