-- Which calls succeeded, and were rated useless or partial all the same?
SELECT calls.tool, calls.command, ratings.score, ratings.summary
FROM calls JOIN ratings ON ratings.call_id = calls.id
WHERE calls.outcome IN ('ok', 'benign') AND ratings.score <= 3
ORDER BY ratings.rated_at DESC;
