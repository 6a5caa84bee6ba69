"""`harnez schema`."""

import json
from pkgutil import resolve_name

import click

SCHEMAS = {
    "config": "harnez.config.json_schema:config_schema",
    "feedback": "harnez.feedback.entry:FrontMatter.model_json_schema",
    "feedback-request": "harnez.feedback.api:Submission.model_json_schema",
    "record": "harnez.record.lines:ReportedCall.model_json_schema",
}
"""The function that returns each schema, as `module:attribute`."""


@click.command()
@click.argument("name", type=click.Choice(list(SCHEMAS), case_sensitive=False))
def schema(name: str) -> None:
    """Print the JSON Schema of one of harnez's formats.

    \b
    Example:
      harnez schema feedback
    """
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps(dialect | resolve_name(SCHEMAS[name])(), indent=2))
