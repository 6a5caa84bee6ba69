-- Which faults cost the most, are they growing, and what has fixed them?

CREATE OR REPLACE MACRO internal.signature_totals(filters) AS TABLE
SELECT
    signature,
    -- An export may lack the text, and then the program that failed most often names the fault.
    coalesce(min(signature_text), concat_ws(
        ': ', mode(failed_program ORDER BY failed_program), min(failure_class)
    )) AS signature_text,
    min(failure_class) AS failure_class,
    count(*) FILTER (masked_evidence IS NULL) AS failure_count,
    count(masked_evidence) AS hidden_failure_count,
    sum(tokens)::BIGINT AS lost_tokens,
    round(sum(cost_usd), 6) AS lost_usd,
    internal.count_if(cost_usd IS NULL, tokens) AS unpriced_lost_tokens,
    count(*) FILTER (origin = 'flaky') AS flaky_count,
    count(DISTINCT session_id) AS session_count,
    coalesce(sum(lost_ms), 0)::BIGINT AS lost_ms,
    count(*) FILTER (internal.spans_ago(started_at) = 0) AS recent_count,
    count(*) FILTER (internal.spans_ago(started_at) = 1) AS previous_count,
    count(resolution) AS resolved_count,
    median(recovery_ms)::BIGINT AS median_recovery_ms,
    max(started_at) AS last_seen_at
FROM (
    SELECT *, coalesce(split_part(nullif(failed_task, task), ' ', 1), program, tool) AS failed_program
    FROM internal.failures_matching(filters)
)
WHERE signature IS NOT NULL  -- An export of release 0.1 has none for a hidden failure.
GROUP BY signature;

-- It takes no filters, or an old fault would pass for a new one.
CREATE OR REPLACE MACRO internal.signature_starts() AS TABLE
SELECT signature, min(started_at) AS first_seen_at FROM internal.failures GROUP BY signature;

CREATE OR REPLACE MACRO internal.best_fixes(filters) AS TABLE
SELECT signature, arg_max(fix, (times, last_at, fix)) AS fix, max(times) AS fix_count
FROM (
    SELECT signature, fix, count(*) AS times, max(started_at) AS last_at
    FROM internal.failures_matching(filters) WHERE fix IS NOT NULL GROUP BY signature, fix
)
GROUP BY signature;

CREATE OR REPLACE MACRO internal.latest_summaries(filters) AS TABLE
SELECT signature, arg_max(summary, last_at, 3) AS summaries
FROM (
    SELECT signature, summary, max(started_at) AS last_at
    FROM internal.failures_matching(filters) WHERE summary IS NOT NULL
    GROUP BY signature, summary
)
GROUP BY signature;

CREATE OR REPLACE MACRO internal.failure_signatures(filters) AS TABLE
SELECT
    signature, signature_text, failure_class, failure_count, session_count, lost_ms,
    internal.trend(recent_count, previous_count) AS trend, recent_count, previous_count,
    resolved_count, median_recovery_ms, fix, coalesce(fix_count, 0) AS fix_count,
    coalesce(summaries, []) AS summaries, first_seen_at, last_seen_at,
    hidden_failure_count, lost_tokens, lost_usd, flaky_count, unpriced_lost_tokens
FROM internal.signature_totals(filters)
JOIN internal.signature_starts() USING (signature)
LEFT JOIN internal.best_fixes(filters) USING (signature)
LEFT JOIN internal.latest_summaries(filters) USING (signature);

CREATE OR REPLACE VIEW failure_signatures AS FROM internal.failure_signatures(internal.no_filters());
