"""Ask the model for its next shell call. Answers are greedy, and so are kept by their prompt."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

_TOOL = {
    "name": "bash",
    "description": "Run a shell command in the project's folder.",
    "parameters": {"command": {"type": "string"}},
}
# The model's own chat template, with thinking switched off.
_SYSTEM = f"""Reasoning Mode: /no_think

You are a coding agent. Do the user's task with one call.

### Tools

<tools>
{json.dumps(_TOOL)}
</tools>

For each function call, return a json object with function name and arguments within \
<tool_call></tool_call> XML tags.

"""
# Left to itself, it turns to prose after an error.
_CALL = '<think>\n\n</think>\n<tool_call>\n{"name": "bash", "arguments": {"command":'
_MAX_TOKENS = 50


def prompt(context: str, task: str, failed: tuple[str, str] | None = None) -> str:
    """Return a conversation up to the next command. `failed` is an earlier call and its result."""
    turns = [("system", _SYSTEM + context), ("user", task)]
    if failed:
        call = f"{_CALL} {json.dumps(failed[0])}}}}}\n</tool_call>"
        turns += [("assistant", call), ("user", failed[1])]
    said = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns)
    return f"{said}<|im_start|>assistant\n{_CALL}"


class Model:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        (cache / "answers").mkdir(exist_ok=True)

    @cached_property
    def _server(self):
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = str(self._cache / "model.gguf")
        params.hostnames = ["127.0.0.1"]
        params.n_ctx, params.n_parallel, params.verbosity, params.warmup = 2048, 1, 1, False
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
        return xllamacpp.Server(params)

    def command(self, prompt: str) -> str | None:
        """Return the command of the model's call, or None if that is not well formed."""
        kept = self._cache / "answers" / hashlib.sha256(prompt.encode()).hexdigest()
        if not kept.exists():
            request = {"prompt": prompt, "max_tokens": _MAX_TOKENS, "temperature": 0}
            answer = self._server.handle_completions(request | {"stop": ["}}", "\n"]})
            kept.write_text(answer["choices"][0]["text"])
        try:
            command, _ = json.JSONDecoder().raw_decode(kept.read_text().lstrip())
        except ValueError:
            return None
        return command if isinstance(command, str) else None
