-- Which rows of an earlier export must go? Those that the store has superseded:
-- merged into another call, moved to another day, or replaced by a later rating. A row that the
-- store does not know stays: it was pruned or lost, and the export may be its only copy.

DELETE FROM kept WHERE id IN (SELECT id FROM internal.events WHERE kind = 'rating');
DELETE FROM kept WHERE id IN (SELECT ref FROM internal.events);
