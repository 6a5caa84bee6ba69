-- Where do the tokens and the time go: to failures, to large outputs, or to waiting?
-- The three overlap. A call without a task stands under its tool's name. `total_tokens` are those
-- of the requests that made calls, and `large_output_tokens` is an estimate.
CREATE OR REPLACE VIEW token_use_by_task AS
SELECT project, project_id, coalesce(task, tool) AS task, unnest(internal.shares(
    tokens, tool_ms, has_failed, is_set_up, is_large, carried_tokens, is_waiting
))
FROM internal.spending_matching(internal.no_filters())
GROUP BY project, project_id, coalesce(task, tool);
