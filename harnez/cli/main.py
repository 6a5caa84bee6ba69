"""The root command, and the one place where errors become messages."""

import codecs
import io
import os
import select
import sys
from importlib import import_module
from typing import Any, NoReturn

import click
from click.shell_completion import CompletionItem

from harnez import __version__
from harnez.core.errors import Instruction, as_harnez_error, warn
from harnez.core.text import closest, quoted

# Every command by job, with its module in this package and its line in `harnez --help`. The lines
# stand here so that help and completion load none of the modules.
GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Set up": {
        "install": ("install", "Add harnez's hooks to your agents' settings."),
        "uninstall": ("install", "Remove all that `harnez install` added."),
        "config": ("config", "Show each setting in force, and where it comes from."),
        "schema": ("schema", "Print the JSON Schema of one of harnez's formats."),
    },
    "Record": {
        "exec": ("hot", "Run a command under a time limit, and record how it ended."),
        "rate": ("hot", "Score a call that went wrong."),
        "hook": ("hot", "Answer a host's hook."),
        "import": ("history", "Read the calls in your agents' existing transcripts."),
        "record": ("record", "Record the calls of any agent framework, from JSON Lines."),
    },
    "Read": {
        "stats": ("stats", "Show how often calls fail."),
        "report": ("report", "Sum up the week on one page."),
        "failures": ("failures", "Rank the faults that cost the most, with what fixed them."),
        "advise": ("advise", "Say what to change so that recurring failures stop."),
        "session": ("session", "Show where a session got stuck, and what it left open."),
        "ticket": ("session", "Show what a ticket took, and what is still open."),
        "timeouts": ("timeouts", "Show how long each program takes, and the limit to set."),
        "dashboard": ("serve", "Open a live dashboard in the browser."),
        "log": ("calls", "List the latest calls."),
        "show": ("calls", "Show one call in full."),
        "sql": ("calls", "Run a read-only query on the views."),
    },
    "Feedback": {
        "init": ("init", "Choose how agents report what they find."),
        "generate": ("init", "Update the harnez block in the agents' instructions."),
        "feedback": ("feedback", "Report, triage and promote bugs, ideas and questions."),
        "mcp": ("serve", "Serve feedback, rating and reports as MCP tools."),
    },
    "Teach": {
        "lessons": ("lessons", "Turn failures into rules, and measure whether they work."),
        "check": ("check", "Run the project's checks."),
    },
    "Share": {
        "export": ("export", "Send calls to a shared folder or to OpenTelemetry."),
    },
    "Look after the store": {
        "doctor": ("doctor", "Check the store, the daemon and each host's hooks."),
        "daemon": ("daemon", "Keep the database up to date in the background."),
        "prune": ("maintenance", "Remove what is older than an age."),
        "forget": ("maintenance", "Remove a session or a project."),
        "backup": ("maintenance", "Copy the store into one file."),
        "restore": ("maintenance", "Add to the store what a backup has and it lacks."),
    },
}

_COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


class _WaitingFile(io.FileIO):
    """Waits for room in a non-blocking pipe. Other processes share that flag, so it stays set."""

    def write(self, data: Any, /) -> int:
        written: int | None
        while (written := super().write(data)) is None:
            select.select([], [self], [])
        return written


def _prepare_stdout() -> None:
    """Make standard output take all that a report prints, whatever pipe or locale it has."""
    old = sys.__stdout__
    if old is None or sys.stdout is not old:
        return
    old.flush()
    # An ASCII locale is nearly always one that nobody set up. click writes UTF-8 there too.
    encoding = "utf-8" if codecs.lookup(old.encoding).name == "ascii" else old.encoding
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(_WaitingFile(old.fileno(), "w", closefd=False)),
        encoding,
        errors="backslashreplace",
        line_buffering=old.line_buffering,
    )


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            nearest = ", ".join(closest(cmd_name, _COMMANDS)[:3])
            raise click.UsageError(
                f"{quoted(cmd_name)} is not a command. The closest: {nearest}.", ctx
            )
        module = import_module(f"harnez.cli.{_COMMANDS[cmd_name][0]}")
        function = f"{cmd_name}_" if cmd_name in ("exec", "import") else cmd_name
        command: click.Command = getattr(module, function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in group.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        commands = [
            CompletionItem(name, help=line)
            for name, (_, line) in _COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="harnez")
@click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on an error.")
def harnez() -> None:
    """Show where coding agents fail at tool calls, and make it stop.

    \b
    Example:
      harnez install
      harnez stats
    """


def main(arguments: list[str]) -> NoReturn:
    debug = arguments[:1] == ["--debug"]
    try:
        _prepare_stdout()
        status = harnez.main(arguments, prog_name="harnez", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        status = 0
    except click.ClickException as error:
        warn(_usage_instruction(error))
        status = error.exit_code
    except click.Abort:
        status = 130
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        status = 141
    except Exception as error:
        if isinstance(error, RuntimeError) and str(error) == "Query interrupted":
            sys.exit(130)  # DuckDB's answer to Ctrl-C.
        if debug:
            raise
        explained = as_harnez_error(error)
        warn(explained)
        status = explained.exit_code
    sys.exit(status if isinstance(status, int) else 0)


def _usage_instruction(error: click.ClickException) -> Instruction:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "harnez"
    parameter = getattr(error, "param", None)
    field, problem = "usage", error.format_message()
    if isinstance(parameter, click.Option):
        field, problem = max(parameter.opts, key=len), error.message or problem
    elif parameter:
        field, problem = parameter.human_readable_name, error.message or problem
    problem = " ".join(problem.split())
    stop = "" if problem.endswith((".", "?", "?)")) else "."
    return Instruction(command, field, f"{problem}{stop} See `{command} --help`.")
