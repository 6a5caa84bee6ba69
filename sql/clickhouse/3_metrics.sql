-- How often do calls fail? The metrics of sql/metrics.sql, under the same view names.

-- Every metric, by one or two columns of `scored`.
CREATE OR REPLACE VIEW metrics AS
WITH
    outcome IN ('failed', 'timeout') AS is_failure,
    outcome IN ('ok', 'benign', 'expected', 'failed', 'timeout') AS is_counted
SELECT
    {by:Identifier} AS first_key,
    {then_by:Identifier} AS second_key,
    countIf(is_counted) AS call_count,
    countIf(is_failure) AS failure_count,
    failure_count / nullIf(call_count, 0) AS failure_rate,
    countIf(is_failure AND rateable) AS rateable_failure_count,
    countIf(is_failure AND rateable AND score IS NULL) AS unrated_failure_count,
    unrated_failure_count / nullIf(rateable_failure_count, 0) AS unrated_failure_rate,
    countIf(coalesce(score <= 3, false) AND NOT is_failure) AS miss_count,
    avg(score) AS avg_score,
    countIf(exit_masked AND is_counted) AS masked_count
FROM scored
GROUP BY first_key, second_key;

CREATE OR REPLACE VIEW failure_rates_by_agent AS
SELECT first_key AS agent, * EXCEPT (first_key, second_key)
FROM metrics(by = 'agent', then_by = 'agent');

CREATE OR REPLACE VIEW failure_rates_by_day AS
SELECT first_key AS day, * EXCEPT (first_key, second_key)
FROM metrics(by = 'day', then_by = 'day');

CREATE OR REPLACE VIEW failure_rates_by_model AS
SELECT first_key AS model, * EXCEPT (first_key, second_key)
FROM metrics(by = 'model', then_by = 'model');

CREATE OR REPLACE VIEW failure_rates_by_program AS
SELECT first_key AS program, * EXCEPT (first_key, second_key)
FROM metrics(by = 'program', then_by = 'program');

CREATE OR REPLACE VIEW failure_rates_by_project AS
SELECT first_key AS project, second_key AS project_id, * EXCEPT (first_key, second_key)
FROM metrics(by = 'project', then_by = 'project_id');

CREATE OR REPLACE VIEW failure_rates_by_session AS
SELECT first_key AS session_id, * EXCEPT (first_key, second_key)
FROM metrics(by = 'session_id', then_by = 'session_id');

CREATE OR REPLACE VIEW failure_rates_by_ticket AS
SELECT first_key AS ticket, * EXCEPT (first_key, second_key)
FROM metrics(by = 'ticket', then_by = 'ticket');

CREATE OR REPLACE VIEW failure_rates_by_tool AS
SELECT first_key AS tool, * EXCEPT (first_key, second_key)
FROM metrics(by = 'tool', then_by = 'tool');

CREATE OR REPLACE VIEW unrated_failures AS
SELECT * FROM calls WHERE outcome IN ('failed', 'timeout') AND rateable AND score IS NULL;
