-- What did the agents call, and how did each call end?
-- `started_at` is UTC. `agent` is the host's id, and NULL in a plain terminal. `project` is the
-- name of the git root (for a worktree, of its main checkout), else of the folder with the config
-- or `issues/`, else of the working folder; `project_id` comes from the remote, else the path.
-- `tool` is `Bash` for every shell call, and `call_type` is `shell`, `shell-expected` or `tool`.
-- `program` is the first build or test tool in the command, else the first program that is not
-- set-up: `pytest` in `cd x && uv run pytest | tail`. `task` adds the words that choose its job,
-- as in `go test`. `timeout_s` is NULL for no limit, and `timeout_source` too for a call that did
-- not pass through `exec`. An `id` stays valid when the call is merged with another record of it.
-- `output_chars` is the length of the result that the model got. `carried_tokens` estimates its
-- tokens, times the later requests of its conversation up to a compaction. `is_waiting` says that
-- the call only waited or polled.
CREATE OR REPLACE MACRO internal.public_calls(filters) AS TABLE
SELECT
    id, started_at, session_id, subagent_id, agent, model, project, project_id, cwd,
    tool, program, command, call_type, outcome, exit_code, timed_out, timeout_s, timeout_source,
    duration_ms, error, ticket, score, rateable,
    exit_masked, signature, signature_text, failure_class,
    task, target, masked_result, masked_evidence, tokens, cost_usd,
    output_chars, carried_tokens, is_waiting
FROM internal.calls_matching(filters);

CREATE OR REPLACE VIEW calls AS FROM internal.public_calls(internal.no_filters());
