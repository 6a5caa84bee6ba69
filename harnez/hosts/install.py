"""The interface to a host's set-up: its versions, settings and instructions files."""

from collections.abc import Iterable, Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.base import Host, Json
from harnez.hosts.instructions import files_named, texts_of
from harnez.hosts.settings import read_settings, setting

NO_BACKGROUND_FLAG = (
    "It cannot say that a command is meant to keep running, so a server needs HTO=0."
)


class Plugin:
    """How a host loads harnez's hooks as a plugin, which all installs in one home share."""

    settings_key: str
    """The object in its settings that switches plugins on."""
    id: str
    """The id of the plugin that `install` writes."""
    published_id: str
    """The id of the same plugin when the host fetches it from the repository."""
    choose_route: str
    """Shell code with which each of its hooks sets `route` to that of the session's project."""

    def folder(self) -> str:
        raise NotImplementedError

    def files(self, hooks: Json, routes: dict[str | None, str]) -> dict[str, str]:
        """Return the text for each path, given the hooks and the route of each install."""
        raise NotImplementedError

    def is_registered(self) -> bool:
        raise NotImplementedError

    def register(self, *, with_program: bool) -> None:
        """Tell the host where the plugin is. `with_program` puts harnez on the agent's PATH."""
        raise NotImplementedError

    def remove(self) -> None:
        raise NotImplementedError


class Installer:
    package: str
    """Its name on npm."""
    min_version: str
    """The lowest version of the client that is supported. It knows every hook of the template."""
    min_version_for_shell: str | None = None
    """Set if the `shell` route needs a later version."""
    newest_tested_major: int | None = None
    """The highest major version of the client that the tests run."""
    old_client_risk = "An older one may not know harnez's hooks."
    plugin: Plugin | None = None
    """Set if its hooks go into a plugin, and not into its settings."""
    after_install = ""
    """What the person must still do, such as trust the hooks."""
    shell_caveat = ""
    """What the person must know about the `shell` route."""
    instructions_file: str | None = None
    """The file in a project that it loads into every session."""
    automatic_keys: tuple[str, ...] = ()
    """Keys that it adds to a settings file, or needs there. A file with no others is empty."""
    reads_comments = False
    reads_bom = False
    """Whether it takes a settings file that has comments, or a byte order mark."""
    mcp_key = "mcpServers"
    """The object in a JSON file that lists its MCP servers."""
    rate_rule: str | None = None
    """The item of `permissions.allow` in its settings that lets `{program} rate` run."""
    rewrite_sign: str | None = None
    """A pattern for another tool's hook that changes a call's input, where hooks can."""
    before_event = "PreToolUse"
    """The event of such a hook."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def instructions_names(self, root: str) -> list[str]:
        """Return the names of the files that its settings have it load in a project."""
        return [self.instructions_file] if self.instructions_file else []

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return the text of each file that it loads by itself, in `folder` of a project."""
        return texts_of(files_named(self.instructions_names(root), folder, root))

    def own_programs(self) -> list[str]:
        """Return where its own installer puts the client, which may not be on the PATH."""
        return []

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json]:
        """Return the file that lists MCP servers, and what an entry needs beside its command."""
        return self.host.settings_path(project_root), {}

    def mcp_command(self, words: list[str]) -> Json:
        """Return the fields of an entry in that file that say what to run."""
        return {"command": words[0], "args": words[1:]}

    def rate_rule_files(self, program: str) -> dict[str, str]:
        """Return the path and text of each file that lets `program rate` run, if it takes one."""
        return {}

    def lessons_folder(self, kind: str, project_root: str | None) -> str | None:
        """Return the folder from which it loads `rules` or `skills`, if it has one."""
        return None

    def link_caveat(self, leads_outside: bool) -> str | None:
        """Say when it would skip a symlink in a project's folder of rules."""
        return None

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        """Return what keeps the host from running the hooks that `settings_path` holds.

        `project_root` is None for the user's hooks, which a project can switch off too.
        """
        try:
            return list(self._problems(settings_path, project_root))
        except HarnezError as error:  # One of the host's files cannot be read.
            return list(error.instructions)

    def _problems(self, settings_path: str, project_root: str | None) -> Iterable[Instruction]:
        return []

    def _untrusted(self, path: str, field: str, project_root: str) -> Instruction:
        """Return the problem of a project that `field` in the file `path` does not trust."""
        problem = (
            f"{self.host.title} skips a project's hooks until you trust it. "
            f"Run `{self.host.program}` in {project_root}."
        )
        return Instruction(path, field, problem)

    def warnings(self, route: str) -> list[Instruction]:
        """Return what may keep `route` from working here."""
        import shutil  # It is slow to load, and hooks load this module.

        if route != "shell" or self.host.has_shim or any(map(shutil.which, ("/bin/bash", "bash"))):
            return []
        problem = "it is not installed, so commands will have no time limit. Install it."
        return [Instruction("PATH", "bash", problem)]


def switched_off(files: list[str], name: str, off: bool = True) -> Iterator[Instruction]:
    """Yield a problem if the last of `files` that has the setting `name` gives it as `off`."""
    values = {path: setting(read_settings(path), *name.split(".")) for path in files}
    deciding = [path for path in files if values[path] is not None]
    if deciding and values[deciding[-1]] is off:
        problem = "hooks are switched off, so there are no tips. Remove this setting."
        yield Instruction(deciding[-1], name, problem)
