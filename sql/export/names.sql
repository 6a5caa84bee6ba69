-- Which names may leave without --include-text? Those that cannot be a path, a link or a sentence.

-- One name always gets the same pseudonym, so counts stay apart; the secret stops guessing.
CREATE OR REPLACE TEMP MACRO hidden(name) AS
    'hidden-' || left(sha256(getvariable('secret') || name), 10);

CREATE OR REPLACE TEMP MACRO is_word(name) AS regexp_full_match(name, '[\pL\pM\pN_.:+#\[-]+');

-- The name of one folder or file, which may hold spaces.
CREATE OR REPLACE TEMP MACRO is_label(name) AS regexp_full_match(name, '[^/\\\pC]+');

CREATE OR REPLACE TEMP MACRO name_only(name) AS if(is_word(name), name, hidden(name));

CREATE OR REPLACE TEMP MACRO task_only(name) AS
    if(is_word(replace(name, ' ', '-')), name, hidden(name));

-- A job is a tool and then paths. Each part is hidden by itself, so a wider job still starts it.
CREATE OR REPLACE TEMP MACRO jobs_only(jobs) AS [
    array_to_string([
        CASE
            WHEN regexp_full_match(part, '(hidden-[0-9a-f]{10})?') THEN part
            WHEN position = 1 THEN task_only(part)
            ELSE hidden(part)
        END
        FOR part, position IN split(job, '/')
    ], '/')
    FOR job IN jobs
];

CREATE OR REPLACE TEMP MACRO project_only(name) AS if(is_label(name), name, hidden(name));

-- `vendor/model` is a name; a local file of weights and an ARN with its account number are not.
CREATE OR REPLACE TEMP MACRO model_only(name) AS if(
    regexp_full_match(name, '\w[\w.:@+\[\]-]*(/\w[\w.:@+\[\]-]*)?')
        AND NOT regexp_matches(name, '^arn:|\.(gguf|bin|safetensors)$'),
    name,
    hidden(name)
);

-- A ticket that is not in issues/ is stored as it was typed, so it can be anything. One that is
-- has the form `<project>/<name>`, and a session can carry it into another project.
CREATE OR REPLACE TEMP MACRO ticket_only(name, project) AS if(
    (
        is_word(name)
        OR (starts_with(name, project || '/') AND is_label(name[length(project) + 2:]))
        OR regexp_full_match(name, '\w[\w.-]*/\d+(-[\w-]+)?')
    ) AND NOT regexp_matches(name, '\.\pL\w*$'),
    name,
    hidden(name)
);

CREATE OR REPLACE TEMP MACRO counts_only(data) AS
    '{"violation_count":' || try((data ->> 'violation_count')::INTEGER) || '}';

-- Reports ask whether such a text is there at all.
CREATE OR REPLACE TEMP MACRO fact_only(text) AS if(text IS NULL, NULL, '(text not exported)');
