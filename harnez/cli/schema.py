"""`harnez schema`."""

import json
from pkgutil import resolve_name

import click

SCHEMAS = {
    "config": "harnez.config.schema:Config",
    "feedback": "harnez.feedback.entry:FrontMatter",
    "feedback-request": "harnez.feedback.endpoint:Submission",
    "record": "harnez.record.schema:ReportedCall",
}
"""Each name's pydantic model, as `module:attribute`."""


@click.command()
@click.argument("name", type=click.Choice(list(SCHEMAS), case_sensitive=False))
def schema(name: str) -> None:
    """Print the JSON Schema of one of harnez's formats.

    \b
    Example:
      harnez schema feedback
    """
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps(dialect | resolve_name(SCHEMAS[name]).model_json_schema(), indent=2))
