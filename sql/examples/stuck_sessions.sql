-- In which sessions did an agent meet one fault three times or more?
SELECT session_id, project, signature_text, count(*) AS failure_count, bool_and(resolved) AS resolved
FROM failure_resolutions
GROUP BY ALL
HAVING failure_count >= 3
ORDER BY failure_count DESC;
