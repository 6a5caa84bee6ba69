-- In which projects did some signatures fail? The given project comes first.
SELECT project_id, min(project) AS project, list(DISTINCT signature) AS signatures
FROM internal.failures_matching($filters)
WHERE signature IN (SELECT unnest($signatures::VARCHAR[]))
GROUP BY project_id
ORDER BY bool_or($project::VARCHAR IN (project_id, lower(project))) DESC, count(*) DESC, project_id
