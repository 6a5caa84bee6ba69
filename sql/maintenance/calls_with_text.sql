-- Which calls have a text that may repeat a secret of their command: an error, output or rating?

WITH summaries AS (
    SELECT call_id AS ref, list(id) AS rating_ids, list(summary) AS summaries
    FROM internal.ratings WHERE call_id IS NOT NULL GROUP BY ALL
),
texts AS (
    SELECT ref, list(DISTINCT concat_ws(chr(10), error, suspect)) AS texts
    FROM internal.events WHERE error IS NOT NULL OR suspect IS NOT NULL GROUP BY ALL
)
SELECT DISTINCT
    ref, coalesce(rating_ids, []), command, digest, cwd, coalesce(texts, []) || coalesce(summaries, [])
FROM internal.events
JOIN (FROM texts FULL JOIN summaries USING (ref)) USING (ref)
WHERE command IS NOT NULL;
