-- Which fixes do agents find again and again, and so belong in the set-up or in a rule?
SELECT signature_text, failure_fixes.fix, failure_fixes.session_count
FROM failure_fixes JOIN failure_signatures USING (signature)
WHERE failure_fixes.session_count >= 2
ORDER BY failure_fixes.session_count DESC;
