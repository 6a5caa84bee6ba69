-- Delete what an earlier adapter made of a call, once a later one has read as much of it.

DELETE FROM internal.events AS old
USING (
    SELECT ref, adapter_version, bool_or(status IS NOT NULL) AS has_ended
    FROM internal.events SEMI JOIN (SELECT ref FROM fresh) USING (ref)
    WHERE batch >= getvariable('since') AND adapter_version IS NOT NULL
    GROUP BY ALL
) AS new
WHERE old.batch >= getvariable('since')
    AND old.source = 'transcript'
    AND old.ref = new.ref
    AND coalesce(old.adapter_version, 1) < new.adapter_version
    AND (new.has_ended OR old.status IS NULL);
