-- Every metric, defined once. The views and the command line both use these.
-- Here and in the views, write CASE: DuckDB 1.4.0 cannot read a stored `if(…)`.

CREATE OR REPLACE MACRO internal.is_failure(outcome) AS outcome IN ('failed', 'timeout');

-- A hidden failure is one too, here.
CREATE OR REPLACE MACRO internal.is_any_failure(outcome, masked_result) AS
    internal.is_failure(outcome) OR masked_result IS NOT DISTINCT FROM 'failed';

CREATE OR REPLACE MACRO internal.is_counted(outcome) AS
    outcome IN ('ok', 'benign', 'expected', 'failed', 'timeout');

-- harnez/failures/verdicts.py gives each check and each edit of source its `verdict`. That of a
-- session or a ticket is the one of the highest rank.
CREATE OR REPLACE MACRO internal.verdict_rank(verdict, failing_jobs, started_at) AS (
    failing_jobs IS NOT NULL AND verdict IN ('failed', 'suspected'),
    failing_jobs IS NOT NULL,
    started_at
);

-- An aggregate over the calls that have a verdict, which `unnest` turns into columns.
CREATE OR REPLACE MACRO internal.verdict(id, started_at, command, is_edit, verdict, rank) AS {
    'last_edit_at': max(started_at) FILTER (is_edit),
    'last_check_id': arg_max(id, rank) FILTER (verdict <> 'stale'),
    'last_check_at': arg_max(started_at, rank) FILTER (verdict <> 'stale'),
    'last_check_command': arg_max(command, rank) FILTER (verdict <> 'stale'),
    'check_status': CASE WHEN bool_or(verdict <> 'stale') THEN arg_max(verdict, rank) END
};

-- What a failure adds to the time lost. A duration that nobody measured may hold a wait for a
-- person, and a measured one may be a server's whole life, so neither counts without end.
-- Some faults show at once, so the rest of an unmeasured duration was a wait.
CREATE OR REPLACE MACRO internal.lost_ms(duration_ms, is_timed, timeout_s, failure_class) AS
    CASE WHEN duration_ms IS NOT NULL THEN least(duration_ms, 1000 * CASE
        WHEN NOT is_timed AND failure_class IN ('usage', 'missing_program') THEN 5
        ELSE greatest(CASE WHEN is_timed THEN 600 ELSE 120 END, coalesce(timeout_s + 10, 0))
    END) END::BIGINT;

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

-- 0 where nothing failed, and NULL where it is not known what the failures cost.
CREATE OR REPLACE MACRO internal.lost(amount, outcome, masked_result) AS CASE
    WHEN bool_or(internal.is_any_failure(outcome, masked_result))
    THEN sum(amount) FILTER (internal.is_any_failure(outcome, masked_result))
    ELSE 0
END;

-- An aggregate over `internal.calls_and_ratings`, which `unnest` turns into columns. A row may
-- stand for `weight` like ones.
CREATE OR REPLACE MACRO internal.metrics(
    outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd, weight := 1
) AS {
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
    'masked_count': internal.count_if(exit_masked AND internal.is_counted(outcome), weight),
    'hidden_failure_count': internal.count_if(masked_result = 'failed', weight),
    'true_failure_rate': internal.rate(
        internal.count_if(internal.is_any_failure(outcome, masked_result), weight),
        internal.count_if(internal.is_counted(outcome), weight)
    ),
    'lost_tokens': internal.lost(tokens, outcome, masked_result)::BIGINT,
    -- Rounded once, a tie would fall by the order in which it was summed.
    'lost_usd': round(round(internal.lost(cost_usd, outcome, masked_result), 10), 6),
    'unpriced_lost_tokens': internal.count_if(
        cost_usd IS NULL AND internal.is_any_failure(outcome, masked_result), tokens
    )
};

-- A wrong path has a cause for the sake of advice, but is a slip of the work.
CREATE OR REPLACE MACRO internal.is_set_up(cause) AS coalesce(cause <> 'no_file', false);

CREATE OR REPLACE MACRO internal.is_large(output_chars) AS output_chars > 20000;

-- NULL where no call has an amount.
CREATE OR REPLACE MACRO internal.part(amount, condition) AS
    sum(CASE WHEN condition THEN amount ELSE 0 * amount END)::BIGINT;

CREATE OR REPLACE MACRO internal.share(amount, condition, whole) AS CASE
    WHEN internal.part(amount, condition) > sum(whole) THEN 1
    ELSE internal.rate(internal.part(amount, condition), sum(whole))
END;

-- An aggregate over `internal.spending_matching`, which `unnest` turns into columns. A large output
-- costs what later requests carry of it. Any other call costs the request that made it.
CREATE OR REPLACE MACRO internal.shares(
    tokens, tool_ms, has_failed, is_set_up, is_large, carried_tokens, is_waiting
) AS {
    'total_tokens': sum(tokens)::BIGINT,
    'total_ms': sum(tool_ms)::BIGINT,
    'waiting_ms': internal.part(tool_ms, is_waiting),
    'failed_call_count': count(*) FILTER (has_failed),
    'failed_tokens': internal.part(tokens, has_failed),
    'failed_token_share': internal.share(tokens, has_failed, tokens),
    'failed_time_share': internal.share(tool_ms, has_failed, tool_ms),
    'setup_call_count': count(*) FILTER (is_set_up),
    'setup_tokens': internal.part(tokens, is_set_up),
    'setup_token_share': internal.share(tokens, is_set_up, tokens),
    'setup_time_share': internal.share(tool_ms, is_set_up, tool_ms),
    'work_call_count': count(*) FILTER (has_failed AND NOT is_set_up),
    'work_tokens': internal.part(tokens, has_failed AND NOT is_set_up),
    'work_token_share': internal.share(tokens, has_failed AND NOT is_set_up, tokens),
    'work_time_share': internal.share(tool_ms, has_failed AND NOT is_set_up, tool_ms),
    'large_output_call_count': count(*) FILTER (is_large),
    'large_output_tokens': internal.part(carried_tokens, is_large),
    'large_output_token_share': internal.share(carried_tokens, is_large, tokens),
    'large_output_time_share': internal.share(tool_ms, is_large, tool_ms),
    'waiting_call_count': count(*) FILTER (is_waiting),
    'waiting_tokens': internal.part(tokens, is_waiting),
    'waiting_token_share': internal.share(tokens, is_waiting, tokens),
    'waiting_time_share': internal.share(tool_ms, is_waiting, tool_ms)
};

-- The calls, and beside them the ratings that attach to none, which have no outcome.
CREATE OR REPLACE VIEW internal.calls_and_ratings AS
SELECT
    started_at, session_id, agent, model, project, project_id, tool, program, ticket,
    task, outcome, rateable, score, exit_masked, masked_result, tokens, cost_usd, signature
FROM internal.calls
UNION ALL BY NAME
SELECT rated_at AS started_at, session_id, agent, project, project_id, tool, ticket, score
FROM internal.ratings WHERE call_id IS NULL;

-- `command_key` is equal for calls of one command. An export without text has a hash for it.
CREATE OR REPLACE VIEW internal.ticket_calls AS
SELECT *, command AS command_key FROM internal.calls WHERE ticket IS NOT NULL;

CREATE OR REPLACE VIEW internal.events_in_projects AS
SELECT events.* REPLACE (
    coalesce(folders.project, events.project) AS project,
    coalesce(folders.project_id, events.project_id) AS project_id
)
FROM internal.events
LEFT JOIN internal.folders ON folders.cwd = events.cwd AND seen_project_id = events.project_id
    AND folders.checkout IS NOT DISTINCT FROM events.checkout;
