"""The `[export]` section: what the daemon sends on its own. Only the user's config can set it."""

import os
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from harnez.config.fields import ANY_CASE, Duration, Section
from harnez.core.text import quoted


def checked_endpoint(url: str) -> str:
    """Return the URL, or raise ValueError. The error omits the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        is_url = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise ValueError(
            'this is not an http or https URL. Use a form like "http://localhost:4318"'
        )
    return parts.geturl()


def _absolute(path: str) -> str:
    if not os.path.isabs(os.path.expanduser(path)):
        raise ValueError(
            f"{quoted(path)} is relative, and the daemon runs anywhere. Start at / or ~"
        )
    return path


class Export(Section):
    otlp_endpoint: Annotated[str, AfterValidator(checked_endpoint)] | None = None
    """The OpenTelemetry receiver that the daemon sends calls and ratings to. Unset: none."""
    otlp_protocol: Annotated[Literal["http/protobuf", "grpc"], ANY_CASE] | None = None
    """How to send to that receiver. Unset: `OTEL_EXPORTER_OTLP_PROTOCOL`, else http/protobuf."""
    otlp_headers_file: Annotated[str, AfterValidator(_absolute)] | None = None
    """A file of headers for that receiver, such as its API key: `Name: value` lines, or JSON."""
    otlp_headers_command: str | None = None
    """A shell command that prints such headers. It runs for each export that has rows to send."""
    otlp_ratings: bool = True
    """Whether ratings go there too. Turn it off for a receiver that takes traces but no logs."""
    parquet_dir: Annotated[str, AfterValidator(_absolute)] | None = None
    """The folder that the daemon keeps up to date, as `harnez export parquet` does. Unset: none."""
    include_text: bool = False
    """Whether the daemon's exports hold commands, paths, errors and summaries."""
    interval: Annotated[Duration, Field(ge=1)] = 60.0
    """Time between the daemon's exports."""

    @property
    def is_on(self) -> bool:
        return bool(self.otlp_endpoint or self.parquet_dir)
