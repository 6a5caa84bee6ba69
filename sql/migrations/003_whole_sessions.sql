-- harnez/calls/event.py describes the columns of `internal.events`.

ALTER TABLE internal.events ADD COLUMN was_listening BOOLEAN;
ALTER TABLE internal.calls ADD COLUMN was_listening BOOLEAN;
