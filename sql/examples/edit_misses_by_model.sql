-- Which model's edits most often miss the text that they are meant to replace?
SELECT
    model,
    count(*) AS call_count,
    count(*) FILTER (failure_class = 'edit_mismatch') / count(*) AS mismatch_rate
FROM calls
WHERE tool ILIKE '%edit' AND outcome IN ('ok', 'failed')
GROUP BY model
ORDER BY mismatch_rate DESC;
