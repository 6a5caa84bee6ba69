-- Which project does each checkout, and each id that only one project has had, stand for?
-- harnez/core/known_projects.py reads the answer. $1 marks an id that a repository has had.
SELECT key, min(project_id)
FROM (
    SELECT
        project_id,
        unnest(former_ids || [
            project_id, seen_project_id, found_checkout,
            if(starts_with(found_checkout, 'git:'), $1 || seen_project_id, NULL)
        ]) AS key
    FROM internal.folders
)
WHERE regexp_full_match(key || project_id, '[\w:]+')
GROUP BY key HAVING count(DISTINCT project_id) = 1 OR starts_with(key, $1)
ORDER BY key;
