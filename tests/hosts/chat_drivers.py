"""Drive the real Pi, OpenCode and Qwen Code, as `drivers.py` does the others.

They speak Chat Completions and need Node 22, so they have a folder of their own in `.clients`.
"""

import json

from tests.hosts.drivers import PROMPT, Client
from tests.scratch import CHECKOUT, PATH

CLIENTS = CHECKOUT / ".clients/node-22-clients/node_modules/.bin"
BINARIES = CHECKOUT / ".clients/binaries"
"""Clients of which only this platform's program is installed."""
NODE_PATH = f"{CHECKOUT / '.clients/node-22/bin'}:{PATH}"
_ENV = {"SHELL": "/bin/bash", "PATH": NODE_PATH, "MOCK_URL": "@URL@"}


class _ChatClient(Client):
    model = "mock-1"

    FOLDER = CLIENTS

    def __init__(self, scratch):
        self.flags = []
        super().__init__(scratch, self.FOLDER / self.id)

    def configure(self, **settings):
        """Add to the user's settings."""
        path = self.home / self.SETTINGS
        present = json.loads(path.read_text()) if path.exists() else {}
        self.scratch.write(path, json.dumps(present | settings, indent=2))


class Pi(_ChatClient):
    id = "pi"
    SETTINGS = "settings.json"
    SESSION_ID = r'"type":"session".*?"id":"([^"]+)"'
    ENV = {**_ENV, "PI_OFFLINE": "1"}
    # models.json cannot take the address from a variable.
    _PROVIDER = """
export default (pi) => pi.registerProvider("mock", {
  baseUrl: `${process.env.MOCK_URL}/v1`, api: "openai-completions", apiKey: "dummy",
  models: [{
    id: "mock-1", name: "mock", reasoning: false, input: ["text"], contextWindow: 1e6,
    maxTokens: 1e4, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  }],
});
"""
    _GUARD = """
export default (pi) => pi.on("tool_call", ({ input }) =>
  input.command?.startsWith(@) ? { block: true } : undefined);
"""

    def set_up(self):
        self.home = self.scratch.home / ".pi/agent"
        self.scratch.write(self.home / "extensions/mock.js", self._PROVIDER)
        self.scratch.write(self.home / "trust.json", json.dumps({str(self.scratch.project): True}))

    def argv(self, prompt, *arguments):
        model = ["--provider", "mock", "--model", self.model]
        return [self.program, *model, "--mode", "json", *self.flags, *arguments, "-p", prompt]

    def screen_arguments(self):
        return ["--provider", "mock", "--model", self.model, PROMPT]

    def shell(self, command, **fields):
        return ("bash", {"command": command, **fields})

    def own_timeout(self, seconds):
        return {"timeout": seconds}

    def missing_file(self):
        return ("read", {"path": "missing.txt"})

    def mcp(self, tool, /, **arguments):
        """Return the calls that use one of harnez's tools."""
        script = f"await tools.mcp__harnez__{tool}({json.dumps(arguments)})"
        return [("codemode", {"code": script})]

    def resume(self, session_id):
        return ["--session", session_id]

    def fork(self, session_id):
        return ["--fork", session_id]

    def deny(self, program):
        """Pi has no permission rules. People add them as an extension, here before ours."""
        guard = self._GUARD.replace("@", json.dumps(program))
        self.scratch.write(self.home / "extensions/a-guard.js", guard)


class OpenCode(_ChatClient):
    id = "opencode"
    SETTINGS = "opencode.json"
    SESSION_ID = r'"sessionID":"([^"]+)"'
    ENV = {
        **_ENV,
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        # The catalogue of models and the index of files take a third of its start.
        "OPENCODE_MODELS_PATH": str(CHECKOUT / "tests/hosts/no_models.json"),
        "OPENCODE_DISABLE_FFF": "1",
        "npm_config_offline": "true",
    }

    def set_up(self):
        self.home = self.scratch.home / ".config" / self.id
        mock = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{env:MOCK_URL}/v1", "apiKey": "dummy"},
            "models": {self.model: {}},
        }
        self.configure(model=f"mock/{self.model}", provider={"mock": mock})
        self.configure(share="disabled", snapshot=False)

    def argv(self, prompt, *arguments):
        return [self.program, "run", "--format", "json", *self.flags, *arguments, prompt]

    def screen_arguments(self):
        return ["--prompt", PROMPT]

    def shell(self, command, **fields):
        return ("bash", {"command": command, "description": "A step", **fields})

    def own_timeout(self, seconds):
        return {"timeout": seconds * 1000}

    def missing_file(self):
        return ("read", {"filePath": str(self.scratch.project / "missing.txt")})

    def mcp(self, tool, /, **arguments):
        return [(f"harnez_{tool}", arguments)]

    def subagent(self, prompt):
        return ("task", {"description": "A part", "prompt": prompt, "subagent_type": "general"}), []

    def resume(self, session_id):
        return ["--session", session_id]

    def fork(self, session_id):
        return ["--session", session_id, "--fork"]

    def deny(self, *programs):
        denied = {f"{program} *": "deny" for program in programs}
        self.configure(permission={"bash": {"*": "allow", **denied}})


class OpenCode2(OpenCode):
    FOLDER = BINARIES / "bin"

    def set_up(self):
        super().set_up()
        self.flags = ["--standalone"]

    def screen_arguments(self):
        return [*self.flags, "--prompt", PROMPT]

    def shell(self, command, **fields):
        return ("shell", {"command": command, **fields})

    def missing_file(self):
        return ("read", {"path": "missing.txt"})

    def mcp(self, tool, /, **arguments):
        return [("execute", {"code": f"return await tools.harnez.{tool}({json.dumps(arguments)})"})]

    def subagent(self, prompt):
        return ("subagent", {"description": "A part", "prompt": prompt, "agent": "general"}), []


class Kilo(OpenCode):
    id = "kilo"
    SETTINGS = "kilo.json"
    FOLDER = BINARIES / "bin"
    ENV = {
        **{name.replace("OPENCODE", "KILO"): value for name, value in OpenCode.ENV.items()},
        "KILO_NO_DAEMON": "1",
        "KILO_TELEMETRY_LEVEL": "off",
        "KILO_DISABLE_SESSION_INGEST": "1",
    }

    def set_up(self):
        super().set_up()
        self.configure(enabled_providers=["mock"])


class Qwen(_ChatClient):
    id = "qwen"
    NO_RELAUNCH = {"QWEN_CODE_NO_RELAUNCH": "true"}
    SETTINGS = "settings.json"
    ENV = {
        **_ENV,
        "OPENAI_BASE_URL": "@URL@/v1",
        "OPENAI_API_KEY": "dummy",
        "OPENAI_MODEL": _ChatClient.model,
    }

    def set_up(self):
        self.configure(
            general={"enableAutoUpdate": False},
            privacy={"usageStatisticsEnabled": False},
            memory={"enableManagedAutoMemory": False},
        )
        self.flags = ["--approval-mode", "yolo"]

    def argv(self, prompt, *arguments):
        flags = ["--auth-type", "openai", "--output-format", "stream-json", *self.flags]
        return [self.program, *flags, *arguments, "-p", prompt]

    def screen_arguments(self):
        return ["--auth-type", "openai", *self.flags, "-i", PROMPT]

    def screen(self, turns, steps):
        # A busy machine can put its transcript further behind than harnez waits, so a hook of
        # the test's own holds the turn's end until the answer is there.
        chats = f"{self.home}/projects/*/chats/*.jsonl"
        hold = f'until grep -qs \'"text":"done"\' {chats}; do sleep 0.1; done'
        hooks = json.loads((self.home / self.SETTINGS).read_text())["hooks"]
        hooks["Stop"].insert(
            0, {"sequential": True, "hooks": [{"type": "command", "command": hold}]}
        )
        self.configure(hooks=hooks)
        return super().screen(turns, steps)

    def shell(self, command, **fields):
        return ("run_shell_command", {"command": command, **fields})

    def own_timeout(self, seconds):
        return {"timeout": seconds * 1000}

    def missing_file(self):
        return ("read_file", {"file_path": str(self.scratch.project / "missing.txt")})

    def mcp(self, tool, /, **arguments):
        name = f"mcp__harnez__{tool}"
        search = ("tool_search", {"query": f"select:{name}"})
        return [search, ("tool_call", {"name": name, "arguments": arguments})]

    def subagent(self, prompt):
        return ("agent", {"description": "A part", "prompt": prompt}), []

    def resume(self, session_id):
        return ["--resume", session_id]

    def fork(self, session_id):
        return ["--resume", session_id, "--fork-session"]

    def deny(self, program):
        self.configure(permissions={"deny": [f"Bash({program} *)"]})
