"""The root command, and the one place where errors become messages."""

import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from harnez import __version__
from harnez.cli.commands import GROUPS
from harnez.cli.stdout import prepare_stdout
from harnez.core.errors import Instruction, as_harnez_error, warn
from harnez.core.text import closest, quoted

_COMMANDS = {name: target for group in GROUPS.values() for name, target in group.items()}


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            nearest = ", ".join(closest(cmd_name, _COMMANDS)[:3])
            raise click.UsageError(
                f"{quoted(cmd_name)} is no command. The closest: {nearest}.", ctx
            )
        module, _, attribute = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"harnez.cli.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in GROUPS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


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
        prepare_stdout()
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
