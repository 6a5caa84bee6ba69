-- Where is the exported folder? This is the only file to edit.
--
-- As it stands, it reads the folder `harnez` in the server's user_files directory. For a bucket,
-- put in place of each `file('harnez/…',`:
--     s3Cluster('my_cluster', 'https://my-bucket.s3.amazonaws.com/harnez/…',
-- A column that a file lacks is NULL, so machines may run different releases.

-- A table's files of some days, without hidden, empty and half-synced ones: Parquet ends in PAR1.
-- In a bucket an object appears whole or not at all. There, spare the second download: put `One`
-- in place of `RawBLOB, 'content String'`, and `_size > 0` in place of `endsWith(…)`.
CREATE OR REPLACE VIEW complete_files AS
SELECT _path AS path
FROM file('harnez/*/day=*/*.parquet', RawBLOB, 'content String')
WHERE toDateOrZero(extract(_path, '/day=([0-9-]{10})/[^/]*$')) BETWEEN {first:Date} AND {last:Date}
    AND _path LIKE concat('%/', {folder:String}, '/day=%')
    AND NOT startsWith(_file, '.')
    AND endsWith(content, 'PAR1');

CREATE OR REPLACE VIEW exported_calls_between AS
SELECT *, _path AS filename
FROM file('harnez/calls/day=*/*.parquet', Parquet, $$
    id String, started_at DateTime64(6, 'UTC'), session_id String, subagent_id Nullable(String),
    agent Nullable(String), model Nullable(String), project Nullable(String),
    project_id Nullable(String), cwd Nullable(String), tool String, program Nullable(String),
    command Nullable(String), call_type String, outcome String, exit_code Nullable(Int32),
    timed_out Bool, timeout_s Nullable(Float64), timeout_source Nullable(String),
    duration_ms Nullable(Int64), error Nullable(String), ticket Nullable(String),
    score Nullable(Int32), rateable Bool, exit_masked Bool, signature Nullable(String),
    signature_text Nullable(String), failure_class Nullable(String), aliases Array(String),
    resolution Nullable(String), task Nullable(String), target Nullable(String),
    masked_result Nullable(String), masked_evidence Nullable(String), tokens Nullable(Int64),
    cost_usd Nullable(Float64), is_timed Nullable(Bool), output_chars Nullable(Int32),
    carried_tokens Nullable(Int64), is_waiting Nullable(Bool), cause Nullable(String),
    failed_task Nullable(String), exported_at DateTime64(6, 'UTC')
$$)
WHERE _path GLOBAL IN (
    SELECT path FROM complete_files(folder = 'calls', first = {first:Date}, last = {last:Date})
);

CREATE OR REPLACE VIEW exported_ratings_between AS
SELECT *, _path AS filename
FROM file('harnez/ratings/day=*/*.parquet', Parquet, $$
    id String, rated_at DateTime64(6, 'UTC'), session_id String, tool Nullable(String),
    score Int32, summary Nullable(String), ticket Nullable(String), call_id Nullable(String),
    agent Nullable(String), project Nullable(String), project_id Nullable(String),
    exported_at DateTime64(6, 'UTC')
$$)
WHERE _path GLOBAL IN (
    SELECT path FROM complete_files(folder = 'ratings', first = {first:Date}, last = {last:Date})
);

CREATE OR REPLACE VIEW exported_events_between AS
SELECT *
FROM file('harnez/events/day=*/*.parquet', Parquet, $$
    id String, kind String, ts Int64, session_id String, agent Nullable(String),
    project_id Nullable(String), tool Nullable(String), status Nullable(String)
$$)
WHERE _path GLOBAL IN (
    SELECT path FROM complete_files(folder = 'events', first = {first:Date}, last = {last:Date})
);
