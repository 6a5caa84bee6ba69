-- The events of calls, each with the facts of its command or its tool.

CREATE OR REPLACE TEMP VIEW classified AS
SELECT event.* REPLACE (
    if(keeps_facts, event.program, known.program) AS program,
    if(keeps_facts, coalesce(event.task, event.program), known.task) AS task,
    if(keeps_facts, event.two_is_answer, known.two_is_answer) AS two_is_answer,
    if(keeps_facts, event.silent_one_is_answer, known.silent_one_is_answer) AS silent_one_is_answer,
    if(keeps_facts, event.check_kind, known.check_kind) AS check_kind,
    if(keeps_facts, event.exit_masked, known.exit_masked) AS exit_masked,
    if(keeps_facts, event.one_is_answer, known.one_is_answer) AS one_is_answer,
    if(keeps_facts, event.runs_exec, known.runs_exec) AS runs_exec,
    if(keeps_facts, event.runs_rate, known.runs_rate) AS runs_rate,
    if(keeps_facts, event.only_rates, coalesce(known.only_rates, tools.only_rates)) AS only_rates,
    if(keeps_facts, event.effect, coalesce(known.effect, tools.effect)) AS effect,
    if(keeps_facts, event.is_check, known.is_check) AS is_check,
    event.expected OR known.expected AS expected,
    if(keeps_facts, coalesce(event.facts_version, 1), NULL) AS facts_version,
    if(source = 'transcript', coalesce(event.adapter_version, 1), NULL) AS adapter_version
)
FROM gathered AS event
LEFT JOIN internal.commands AS known
    ON known.session_id = event.session_id AND command_hash = hash(command)
LEFT JOIN tools ON tools.tool = event.tool AND tools.agent IS NOT DISTINCT FROM event.agent
WHERE kind = 'call';
