-- Which commands failed and then passed with nothing changed in between?
SELECT command, signature_text, count(*) AS failure_count
FROM failure_resolutions
WHERE resolution = 'retry'
GROUP BY ALL
ORDER BY failure_count DESC;
