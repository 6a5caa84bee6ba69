-- Which programs do agents reach for that are not installed?
SELECT signature_text, count(*) AS failure_count, count(DISTINCT project_id) AS project_count
FROM calls
WHERE failure_class = 'missing_program'
GROUP BY ALL
ORDER BY failure_count DESC;
