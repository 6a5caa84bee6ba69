-- Every metric, defined once. The views and the command line both use these.

CREATE OR REPLACE MACRO internal.is_failure(outcome) AS outcome IN ('failed', 'timeout');

CREATE OR REPLACE MACRO internal.is_counted(outcome) AS
    outcome IN ('ok', 'benign', 'expected', 'failed', 'timeout');

-- The call succeeded, and its status can be believed.
CREATE OR REPLACE MACRO internal.is_pass(outcome, exit_masked) AS
    outcome IN ('ok', 'benign') AND NOT exit_masked;

CREATE OR REPLACE MACRO internal.is_unrated_failure(outcome, rateable, score) AS
    internal.is_failure(outcome) AND rateable AND score IS NULL;

CREATE OR REPLACE MACRO internal.rate(part, whole) AS part / nullif(whole, 0);

-- A trend compares two spans that end now, a week each unless a report sets these variables.
CREATE OR REPLACE MACRO internal.spans_ago(started_at) AS
    (coalesce(getvariable('trend_end')::BIGINT, epoch_us(now())) - epoch_us(started_at))
    // coalesce(getvariable('trend_span')::BIGINT, 604800000000);

-- A difference counts from two standard deviations of what chance would give.
CREATE OR REPLACE MACRO internal.trend(recent, previous) AS CASE
    WHEN recent + previous = 0 THEN 'quiet'
    WHEN abs(recent - previous) < 2 * sqrt(recent + previous) THEN 'steady'
    WHEN recent > previous THEN 'rising'
    ELSE 'falling'
END;

CREATE OR REPLACE MACRO internal.count_if(condition, weight) AS
    coalesce(sum(weight) FILTER (condition), 0)::BIGINT;

-- An aggregate over `internal.calls_and_ratings`, or over `internal.daily_counts`, where a row stands for `weight`
-- like ones. `unnest` turns it into columns.
CREATE OR REPLACE MACRO internal.metrics(outcome, rateable, score, exit_masked, weight := 1) AS {
    'call_count': internal.count_if(internal.is_counted(outcome), weight),
    'failure_count': internal.count_if(internal.is_failure(outcome), weight),
    'failure_rate': internal.rate(
        internal.count_if(internal.is_failure(outcome), weight),
        internal.count_if(internal.is_counted(outcome), weight)
    ),
    'rateable_failure_count': internal.count_if(internal.is_failure(outcome) AND rateable, weight),
    'unrated_failure_count':
        internal.count_if(internal.is_unrated_failure(outcome, rateable, score), weight),
    'unrated_failure_rate': internal.rate(
        internal.count_if(internal.is_unrated_failure(outcome, rateable, score), weight),
        internal.count_if(internal.is_failure(outcome) AND rateable, weight)
    ),
    'miss_count':
        internal.count_if(score <= 3 AND internal.is_failure(outcome) IS NOT TRUE, weight),
    'avg_score': internal.rate(sum(score * weight), internal.count_if(score IS NOT NULL, weight)),
    'masked_count': internal.count_if(exit_masked AND internal.is_counted(outcome), weight)
};

-- The calls, and beside them the ratings that attach to none, which have no outcome.
CREATE OR REPLACE VIEW internal.calls_and_ratings AS
SELECT
    started_at, session_id, agent, model, project, project_id, tool, program, ticket,
    outcome, rateable, score, exit_masked, signature
FROM internal.calls
UNION ALL BY NAME
SELECT rated_at AS started_at, session_id, agent, project, project_id, tool, ticket, score
FROM internal.ratings WHERE call_id IS NULL;
