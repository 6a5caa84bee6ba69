-- Narrow the tables by time and by key. `filters` is a struct with the fields of `Filters` in
-- harnez/reports/filters.py; a NULL field leaves its key open.
--
-- Filtering a view's rows would not do, since it has summed over all calls by then. So a view that
-- reports use is a table macro of the same name in `internal`, which takes `filters`. DuckDB 1.4.0
-- cannot read a macro that holds a WITH, so each step of such a view is a macro too.

CREATE OR REPLACE MACRO internal.no_filters() AS NULL;

CREATE OR REPLACE MACRO internal.is_named(name, wanted) AS
    wanted IS NULL OR lower(name) = lower(wanted);

CREATE OR REPLACE MACRO internal.matches(
    filters, started_at, tool, program, task, agent, model, session_id, project, project_id,
    ticket, signature
) AS
    (filters['since'] IS NULL OR started_at >= filters['since'])
    AND (filters['until'] IS NULL OR started_at < filters['until'])
    AND internal.is_named(tool, filters['tool'])
    AND internal.is_named(program, filters['program'])
    AND internal.is_named(task, filters['task'])
    AND internal.is_named(agent, filters['agent'])
    AND internal.is_named(model, filters['model'])
    AND (filters['session'] IS NULL OR session_id = filters['session'])
    AND (filters['project'] IS NULL OR lower(filters['project']) IN (lower(project), project_id))
    AND (filters['project_id'] IS NULL OR filters['project_id'] IN (project_id, lower(project)))
    -- The full name, the name without its project, or the number.
    AND (filters['ticket'] IS NULL OR lower(filters['ticket']) IN (
        lower(ticket),
        lower(split_part(ticket, '/', -1))
    ) OR regexp_extract(ticket, '(?:^|/)#?0*([0-9]+)[^/]*$', 1)
        = nullif(regexp_extract(filters['ticket'], '^#?0*([0-9]+)$', 1), ''))
    AND (filters['signature'] IS NULL OR signature = filters['signature']);

CREATE OR REPLACE MACRO internal.calls_matching(filters) AS TABLE
FROM internal.calls WHERE internal.matches(
    filters, started_at, tool, program, task, agent, model, session_id, project, project_id,
    ticket, signature
);

-- What `internal.shares` counts. Tokens are carried only where they are also part of the total.
CREATE OR REPLACE MACRO internal.spending_matching(filters) AS TABLE
SELECT
    * REPLACE (CASE WHEN tokens IS NOT NULL THEN carried_tokens END AS carried_tokens),
    internal.lost_ms(duration_ms, true, timeout_s, NULL) AS tool_ms,
    internal.is_any_failure(outcome, masked_result) AS has_failed,
    internal.is_set_up(cause) AS is_set_up,
    internal.is_large(output_chars) AS is_large
FROM internal.calls_matching(filters);

CREATE OR REPLACE MACRO internal.failures_matching(filters) AS TABLE
FROM internal.failures WHERE internal.matches(
    filters, started_at, tool, program, task, agent, model, session_id, project, project_id,
    ticket, signature
);

CREATE OR REPLACE MACRO internal.calls_and_ratings_matching(filters) AS TABLE
FROM internal.calls_and_ratings WHERE internal.matches(
    filters, started_at, tool, program, task, agent, model, session_id, project, project_id,
    ticket, signature
);
