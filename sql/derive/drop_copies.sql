-- Of a call that forks have copied, keep the original, and the copies' ids as its aliases.

CREATE OR REPLACE TEMP TABLE originals AS
SELECT
    origin,
    -- A later adapter may give a call another id, and then the earlier id is one of the copies.
    arg_min(id, (NOT seen_live, inherited, -adapter_version, own_session, id)) AS id,
    list(id) AS ids
FROM merged WHERE origin IS NOT NULL
GROUP BY origin HAVING count(*) > 1;

DELETE FROM merged USING originals
WHERE merged.origin = originals.origin AND merged.id <> originals.id;

UPDATE merged
SET aliases = list_sort(coalesce(aliases, []) || [other FOR other IN ids IF other <> merged.id])
FROM originals WHERE merged.id = originals.id;
