-- The observations that must be joined by time: those of sessions where a source gave no call id.

SELECT
    own_session,
    ref,
    list(DISTINCT source),
    coalesce(bool_or(named), false),
    max(digest),
    min(coalesce(started_at, ended_at, ts)) AS began,
    max(ended_at),
    max(exit_code),
    coalesce(bool_or(status = 'denied'), false),
    coalesce(bool_or(runs_exec), false),
    coalesce(bool_or(tool = 'Bash'), false)
FROM classified
SEMI JOIN (
    SELECT own_session FROM gathered WHERE kind = 'call'
    GROUP BY ALL HAVING bool_or(named IS NULL) AND min(source) <> max(source)
) USING (own_session)
GROUP BY own_session, ref
ORDER BY own_session, began, ref;
