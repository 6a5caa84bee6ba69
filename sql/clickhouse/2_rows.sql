-- Which exported rows count? Each call and each rating once, as in sql/export/read.sql.

CREATE OR REPLACE VIEW ratings AS
SELECT * EXCEPT (exported_at, filename)
FROM (SELECT * FROM exported_ratings ORDER BY exported_at DESC, filename LIMIT 1 BY id)
ORDER BY rated_at DESC, id DESC
LIMIT 1 BY coalesce(call_id, id);

CREATE OR REPLACE VIEW losing_copies AS
SELECT id, filename FROM exported_calls
WHERE id GLOBAL IN (SELECT id FROM exported_calls GROUP BY id HAVING count() > 1)
ORDER BY outcome != 'unknown' DESC, rateable DESC, exported_at DESC, filename
LIMIT 1, 1000000 BY id;

CREATE OR REPLACE VIEW winning_copies AS
SELECT * FROM exported_calls WHERE (id, filename) GLOBAL NOT IN (SELECT * FROM losing_copies);

CREATE OR REPLACE VIEW resolved_calls AS
SELECT * EXCEPT (aliases, exported_at, filename, call_id, given)
    REPLACE (coalesce(given, score) AS score)
FROM winning_copies AS call
GLOBAL LEFT JOIN (SELECT call_id, toNullable(score) AS given FROM ratings) AS rating
    ON rating.call_id = call.id
WHERE id GLOBAL NOT IN (SELECT arrayJoin(aliases) FROM winning_copies);

CREATE OR REPLACE VIEW calls AS SELECT * EXCEPT (resolution) FROM resolved_calls;

-- The calls, and beside them the ratings that attach to none, which have no outcome.
CREATE OR REPLACE VIEW scored AS
SELECT
    toDate(started_at) AS day, session_id, agent, model, project, project_id, tool, program, ticket,
    outcome, rateable, score, exit_masked
FROM calls
UNION ALL
SELECT
    toDate(rated_at), session_id, agent, NULL, project, project_id, tool, NULL, ticket,
    '', false, score, false
FROM ratings WHERE call_id IS NULL;
