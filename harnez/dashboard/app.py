"""The dashboard's routes."""

import os
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import duckdb
import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from harnez.core.errors import HarnezError, Instruction
from harnez.core.hashing import short_hash
from harnez.core.text import counted
from harnez.dashboard import queries, wording
from harnez.dashboard.address import Address, NotFound
from harnez.dashboard.guard import Guard
from harnez.dashboard.pages import PAGES, Context, Lessons, Visit
from harnez.export.columns import TABLES
from harnez.export.files import files_of
from harnez.export.folder import reading_from
from harnez.store.connection import database_path
from harnez.store.ingest.sources import followed_transcripts, journal_files
from harnez.store.queries import present_signature

_HERE = Path(__file__).parent
_FILTERS = (wording.count, counted, wording.percent, wording.elapsed, wording.when)


def create_app(token: str, lessons: Lessons, folder: str | None = None) -> ASGIApp:
    """Serve this machine's store, or the exported `folder`."""
    templates, files, one_at_a_time = _templates(), _static_files(), Lock()

    def render(name: str, address: Address, context: Context, status: int = 200) -> Response:
        shared = {"address": address, "link": address.link, "page": name, "folder": folder}
        return HTMLResponse(templates.get_template(f"{name}.html").render(shared | context), status)

    def page(request: Request) -> Response:
        address = Address(request.scope["path"], request.query_params, token)
        gather, context = PAGES[address.path], {"pulse": _pulse(folder), "suggestions": {}}
        try:
            with one_at_a_time, reading_from(folder) as db:
                if signature := address.query.get("signature"):
                    address.query["signature"] = present_signature(db, signature)
                context |= gather(Visit(db, address, lessons))
                context["suggestions"] = queries.suggestions(db)
        except HarnezError as refusal:
            status = 404 if isinstance(refusal, NotFound) else {2: 400}.get(refusal.exit_code, 503)
            return render("problem", address, {**context, "problem": str(refusal)}, status)
        except (OSError, duckdb.Error) as error:
            reason = str(error).partition("\n")[0]
            problem = f"the calls cannot be read ({reason}). Run `harnez doctor`."
            context["problem"] = str(Instruction("harnez dashboard", "store", problem))
            return render("problem", address, context, 503)
        return render(gather.__name__, address, context)

    def static(request: Request) -> Response:
        if (path := files.get(request.path_params["name"])) is None:
            raise HTTPException(404)
        # The token in the URL is new with each run, so no file can be stale.
        return FileResponse(path, headers={"cache-control": "private, max-age=86400, immutable"})

    routes = [
        *(Route(path, page) for path in PAGES),
        Route("/pulse", lambda request: PlainTextResponse(_pulse(folder))),
        Route("/static/{name}", static),
    ]
    return Guard(Starlette(routes=routes), token)


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        finalize=wording.visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update({function.__name__: function for function in _FILTERS})
    templates.filters["words"] = wording.words
    templates.globals["PAGE"] = queries.PAGE
    return templates


def _static_files() -> dict[str, Path]:
    # Only Plotly's bundle is needed, and importing its Python would take longer than all else.
    plotly = find_spec("plotly")
    if plotly is None or plotly.origin is None:
        problem = "it is not installed. Reinstall harnez, which depends on it."
        raise HarnezError(Instruction("harnez dashboard", "plotly", problem))
    bundle = Path(plotly.origin).parent / "package_data/plotly.min.js"
    return {path.name: path for path in (bundle, *(_HERE / "static").iterdir())}


def _pulse(folder: str | None) -> str:
    """Return text that changes when there may be news. It does not open the database."""
    if folder:
        paths = [path for table in TABLES for path in files_of(folder, table.name)]
    else:
        paths = [database_path(), *(s.path for s in (*journal_files(), *followed_transcripts()))]
    stamps = []
    for path in sorted(paths):
        try:
            found = os.stat(path)
        except OSError:
            continue
        stamps.append(f"{path} {found.st_size} {found.st_mtime_ns}")
    return short_hash(*stamps)
