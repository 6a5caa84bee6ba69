-- Was each failed test, build or lint flaky, failing already, or broken by the session?

CREATE OR REPLACE TEMP TABLE origins AS
WITH checks AS (
    SELECT
        id, session_id, project_id, began, task, signature, failure_class,
        internal.is_pass(outcome, exit_masked, masked_result) AS passed,
        -- A command that edits and then checks has edited first.
        if(effect = 'edit', began, began - 1) AS edited_up_to
    FROM merged LEFT JOIN signed USING (id)
    WHERE (check_kind IS NOT NULL OR is_check) AND outcome NOT IN ('denied', 'cancelled')
),
edits AS (
    SELECT session_id, project_id, began AS edited_at FROM merged
    WHERE internal.is_edit(effect, tool, outcome)
),
runs AS (
    SELECT
        *,
        lead(passed) OVER same_check AS next_passed,
        min(began) FILTER (passed) OVER same_check AS first_pass,
        min(edited_up_to) OVER (PARTITION BY session_id, project_id, signature) AS first_seen
    FROM checks
    WINDOW same_check AS (PARTITION BY session_id, project_id, task ORDER BY began, id)
)
SELECT
    id,
    CASE
        WHEN resolution = 'retry' AND next_passed THEN 'flaky'
        WHEN first_seen < first_edit OR first_edit IS NULL THEN 'preexisting'
        WHEN first_pass < edited_at THEN 'new'
    END AS origin
FROM (FROM runs WHERE signature IS NOT NULL) AS failed
LEFT JOIN resolved USING (id)
LEFT JOIN (SELECT session_id, project_id, min(edited_at) AS first_edit FROM edits GROUP BY ALL)
    USING (session_id, project_id)
ASOF LEFT JOIN edits
    ON edits.session_id = failed.session_id AND edits.project_id = failed.project_id
    AND edited_at <= edited_up_to;
