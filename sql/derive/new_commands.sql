-- The commands that have not been classified yet.

SELECT session_id, hash(command), command, min(agent)
FROM gathered
ANTI JOIN internal.commands AS known
    ON known.session_id = gathered.session_id AND command_hash = hash(command)
WHERE command IS NOT NULL AND NOT keeps_facts
GROUP BY ALL;
