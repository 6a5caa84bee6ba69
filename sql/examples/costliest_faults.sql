-- Which ten faults have cost the most minutes, and is a fix known?
SELECT signature_text, failure_count, round(lost_ms / 60000, 1) AS minutes, fix
FROM failure_signatures
ORDER BY lost_ms DESC
LIMIT 10;
