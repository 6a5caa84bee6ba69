"""Serve the dashboard's pages, and the pulse that tells an open page when to reload."""

import os
from collections.abc import Iterable
from contextlib import suppress
from glob import glob
from importlib.metadata import distribution
from pathlib import Path
from threading import Lock

import duckdb
import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from harnez.config.cached import Settings
from harnez.core.errors import HarnezError, Instruction
from harnez.core.hashing import short_hash
from harnez.core.project import Project, find_project
from harnez.dashboard import formatting, queries
from harnez.dashboard.access import AccessCheck
from harnez.dashboard.comparison import MIN_SESSIONS
from harnez.dashboard.pages import PAGES, Context, PageRequest
from harnez.dashboard.queries import PAGE_SIZE
from harnez.dashboard.url import NotFound, PageUrl
from harnez.export.columns import TABLES
from harnez.export.folder import files_of, lacks_text, reading_from
from harnez.ingest.cursors import stamp_of
from harnez.ingest.sources import followed_transcripts, journal_files
from harnez.reports.failures import no_fix_line
from harnez.reports.queries import present_signature
from harnez.reports.verdicts import CHECK_STATUS
from harnez.store.connection import database_path

_HERE = Path(__file__).parent
_ROOTS = "SELECT DISTINCT disk_root FROM internal.folders WHERE disk_root <> '' ORDER BY 1"


def create_app(token: str, project: Project, folder: str | None = None) -> AccessCheck:
    """Serve this machine's store, or the exported `folder`."""
    templates, files, query_lock = _templates(), _static_files(), Lock()
    roots: list[str] = []  # Of the projects on this machine, as of the last page.

    def version() -> str:
        return _version(folder, [project, *map(find_project, roots)])

    def render(name: str, url: PageUrl, context: Context, status: int = 200) -> Response:
        shared = {"url": url, "link": url.link, "page_name": name, "folder": folder}
        return HTMLResponse(templates.get_template(f"{name}.html").render(shared | context), status)

    def page(request: Request) -> Response:
        url = PageUrl(request.scope["path"], request.query_params, token)
        gather, skipped = PAGES[url.path], list[Instruction]()
        context: Context = {"version": version(), "skipped_files": skipped}
        context |= {"suggestions": {}, "project_names": {}, "lacks_text": False}
        try:
            with query_lock, reading_from(folder, skipped.append) as db:
                if signature := url.query.get("signature"):
                    url.query["signature"] = present_signature(db, signature)
                names = context["project_names"] = queries.project_names(db)
                context["lacks_text"] = bool(folder) and lacks_text(db)
                context["suggestions"] = queries.suggestions(db, url.filters, names)
                roots[:] = [r for (r,) in db.execute(_ROOTS).fetchall() if os.path.isdir(r)]
                context |= gather(PageRequest(db, url, project, names, bool(folder)))
        except HarnezError as error:
            status = 404 if isinstance(error, NotFound) else {2: 400}.get(error.exit_code, 503)
            return render("problem", url, {**context, "problem": str(error)}, status)
        except (OSError, duckdb.Error) as error:
            reason = str(error).partition("\n")[0]
            problem = f"the calls cannot be read ({reason}). Run `harnez doctor`."
            context["problem"] = str(Instruction("harnez dashboard", "store", problem))
            return render("problem", url, context, 503)
        return render(gather.__name__, url, context)

    def static(request: Request) -> Response:
        if (path := files.get(request.path_params["name"])) is None:
            raise HTTPException(404)
        # The token in the URL is new with each run, so no file can be stale.
        return FileResponse(path, headers={"cache-control": "private, max-age=86400, immutable"})

    routes = [
        *(Route(path, page) for path in PAGES),
        Route("/pulse", lambda request: PlainTextResponse(version())),
        Route("/static/{name}", static),
    ]
    return AccessCheck(Starlette(routes=routes), token)


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        finalize=formatting.visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(formatting.FILTERS)
    templates.globals.update(
        PAGE_SIZE=PAGE_SIZE,
        MIN_SESSIONS=MIN_SESSIONS,
        CHECK_STATUS=CHECK_STATUS,
        DASH=formatting.DASH,
        no_fix_line=no_fix_line,
    )
    return templates


def _static_files() -> dict[str, Path]:
    # Only Plotly's bundle is needed, and importing its Python would take longer than all else.
    bundle = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return {path.name: path for path in (bundle, *(_HERE / "static").iterdir())}


def _version(folder: str | None, projects: Iterable[Project]) -> str:
    """Return text that changes with the files of the calls, or the projects' rules and settings."""
    stamps = []
    if folder:
        paths = [path for table in TABLES for path in files_of(folder, table.name)]
    else:
        sources = (*journal_files(), *followed_transcripts())
        stamps = sorted(f"{source.path} {stamp_of(source.found)}" for source in sources)
        paths = [database_path()]
    for project in projects:
        settings = Settings(project)
        rules = os.path.join(project.root, os.path.expanduser(settings["lessons.dir"]), "rules")
        paths += (f"{rules}/{name}" for name in glob("*", root_dir=rules))
        stamps.append(settings.stamp)
    for path in sorted(paths):
        with suppress(OSError):
            stamps.append(f"{path} {stamp_of(os.stat(path))}")
    return short_hash(*filter(None, stamps))
