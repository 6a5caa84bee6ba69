-- Every metric, defined once. The views and the command line both use these.

CREATE OR REPLACE MACRO internal.is_failure(outcome) AS outcome IN ('failed', 'timeout');

CREATE OR REPLACE MACRO internal.is_counted(outcome) AS
    outcome IN ('ok', 'benign', 'expected', 'failed', 'timeout');

CREATE OR REPLACE MACRO internal.is_unrated_failure(outcome, rateable, score) AS
    internal.is_failure(outcome) AND rateable AND score IS NULL;

CREATE OR REPLACE MACRO internal.rate(part, whole) AS part / nullif(whole, 0);

-- An aggregate over `internal.scored`; `unnest` turns it into columns.
CREATE OR REPLACE MACRO internal.metrics(outcome, rateable, score, exit_masked) AS {
    'call_count': count(*) FILTER (internal.is_counted(outcome)),
    'failure_count': count(*) FILTER (internal.is_failure(outcome)),
    'failure_rate': internal.rate(
        count(*) FILTER (internal.is_failure(outcome)),
        count(*) FILTER (internal.is_counted(outcome))
    ),
    'rateable_failure_count': count(*) FILTER (internal.is_failure(outcome) AND rateable),
    'unrated_failure_count': count(*) FILTER (internal.is_unrated_failure(outcome, rateable, score)),
    'unrated_failure_rate': internal.rate(
        count(*) FILTER (internal.is_unrated_failure(outcome, rateable, score)),
        count(*) FILTER (internal.is_failure(outcome) AND rateable)
    ),
    'miss_count': count(*) FILTER (score <= 3 AND internal.is_failure(outcome) IS NOT TRUE),
    'avg_score': avg(score),
    'masked_count': count(*) FILTER (exit_masked AND internal.is_counted(outcome))
};

-- The calls, and beside them the ratings that attach to none, which have no outcome.
CREATE OR REPLACE VIEW internal.scored AS
SELECT
    started_at, session_id, agent, model, project, project_id, tool, program, ticket,
    outcome, rateable, score, exit_masked
FROM internal.calls
UNION ALL BY NAME
SELECT rated_at AS started_at, session_id, agent, project, project_id, tool, ticket, score
FROM internal.ratings WHERE call_id IS NULL;
