-- Which rows of an earlier export must go? Those that the store knows and has placed elsewhere:
-- merged into another call, moved to another day, or replaced by a later rating. What it does not
-- know, it has pruned or lost, and the export may be the only copy.

DELETE FROM kept WHERE id IN (SELECT id FROM internal.events WHERE kind = 'rating');
DELETE FROM kept WHERE id IN (SELECT ref FROM internal.events);
