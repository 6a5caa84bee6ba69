-- The latest calls of one tool that got past the set-up, a few from each session. A call whose
-- tests failed has done that too. Its command, or its file, matches `$program` and holds `$word`.

SELECT started_at, session_id, command, cwd, target
FROM internal.calls
WHERE tool = $tool AND started_at > $since AND ($until IS NULL OR started_at < $until)
    AND ($project IS NULL OR project_id = $project)
    AND if(
        signature IS NULL, outcome IN ('ok', 'benign'),
        cause IS NULL AND failure_class IN ('test_failure', 'compile_error')
    )
    AND regexp_matches(coalesce(command, target, task, ''), $program)
    AND contains(coalesce(command, ''), $word)
QUALIFY row_number() OVER (PARTITION BY session_id ORDER BY started_at DESC, id) <= $per_session
ORDER BY started_at DESC, id
LIMIT $most;
