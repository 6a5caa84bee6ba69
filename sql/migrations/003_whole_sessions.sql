-- harnez/calls/event.py describes the columns of `internal.events`.

ALTER TABLE internal.events ADD COLUMN was_listening BOOLEAN;
ALTER TABLE internal.calls ADD COLUMN was_listening BOOLEAN;

-- A session is derived whole, and totals are counted from the calls.
DROP TABLE internal.checkpoints;
DROP MACRO TABLE IF EXISTS internal.daily_counts_matching;
DROP TABLE internal.daily_counts;
ALTER TABLE internal.calls DROP COLUMN decided_at;

-- harnez/store/signature_ids.py describes this.
CREATE TABLE internal.signature_ids (call_id VARCHAR NOT NULL, signature VARCHAR NOT NULL);
INSERT INTO internal.signature_ids SELECT id, unnest(former_signatures) FROM internal.failures;
