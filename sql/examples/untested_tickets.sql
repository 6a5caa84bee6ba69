-- On which tickets has no test or build been seen to pass since the last edit?
SELECT ticket, check_status, last_edit_at, last_check_command
FROM ticket_summaries
WHERE last_edit_at IS NOT NULL AND NOT passed_after_last_edit
ORDER BY last_edit_at DESC;
