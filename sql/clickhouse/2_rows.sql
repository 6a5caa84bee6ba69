-- Which exported rows count? Each call and each rating once, as in sql/export/read.sql.
--
-- A view named …_between reads only the files of the UTC days from `first` to `last`.

CREATE OR REPLACE VIEW ratings_between AS
SELECT * EXCEPT (exported_at, filename)
FROM (
    SELECT * FROM exported_ratings_between(first = {first:Date}, last = {last:Date})
    ORDER BY exported_at DESC, filename LIMIT 1 BY id
)
ORDER BY rated_at DESC, id DESC
LIMIT 1 BY coalesce(call_id, id);

-- The best copy of each call, unless its id has become another call's alias.
CREATE OR REPLACE VIEW unique_calls_between AS
SELECT * EXCEPT (aliases, exported_at, filename, known_as, is_alias) FROM (
    SELECT *, known_as, max(known_as != id) OVER (PARTITION BY known_as) AS is_alias
    FROM (
        SELECT * FROM exported_calls_between(first = {first:Date}, last = {last:Date})
        ORDER BY outcome != 'unknown' DESC, rateable DESC, exported_at DESC, filename LIMIT 1 BY id
    )
    ARRAY JOIN arrayPushFront(aliases, id) AS known_as
)
WHERE NOT is_alias;

CREATE OR REPLACE VIEW rated_calls_between AS
SELECT * EXCEPT (call_id, given) REPLACE (coalesce(given, score) AS score)
FROM unique_calls_between(first = {first:Date}, last = {last:Date}) AS call
GLOBAL LEFT JOIN (
    SELECT call_id, toNullable(score) AS given
    FROM ratings_between(first = {first:Date}, last = {last:Date})
) AS rating ON rating.call_id = call.id;

CREATE OR REPLACE VIEW calls_between AS
SELECT * EXCEPT (resolution, is_timed, cause, failed_task)
FROM rated_calls_between(first = {first:Date}, last = {last:Date});

-- The calls, and beside them the ratings that attach to none, which have no outcome.
CREATE OR REPLACE VIEW scored_between AS
SELECT
    toDate(started_at) AS day, session_id, agent, model, project, project_id, tool, program, ticket,
    outcome, rateable, score, exit_masked, task, masked_result, tokens, cost_usd
FROM calls_between(first = {first:Date}, last = {last:Date})
UNION ALL
SELECT
    toDate(rated_at), session_id, agent, NULL, project, project_id, tool, NULL, ticket,
    '', false, score, false, NULL, NULL, NULL, NULL
FROM ratings_between(first = {first:Date}, last = {last:Date}) WHERE call_id IS NULL;

CREATE OR REPLACE VIEW calls AS
SELECT * FROM calls_between(first = '1970-01-01', last = '2149-01-01');

CREATE OR REPLACE VIEW ratings AS
SELECT * FROM ratings_between(first = '1970-01-01', last = '2149-01-01');
