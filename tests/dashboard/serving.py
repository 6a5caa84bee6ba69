"""The real dashboard process, and the Chromium on PATH."""

import shutil
import subprocess
from contextlib import closing, contextmanager
from urllib.request import urlopen

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# Nothing that the browser does by itself may leave the machine.
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def serving(scratch, *flags):
    """Yield the link that `harnez dashboard` prints."""
    arguments = ("dashboard", "--port", "0", "--no-open", *flags)
    with scratch.start(*arguments, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def url_of(link, path):
    """Return the address of `path` on the dashboard that printed `link`."""
    return link.replace("/?", f"{path}{'&' if '?' in path else '?'}")


def read(link, path):
    with urlopen(url_of(link, path)) as answer:
        return answer.read().decode()


@contextmanager
def chromium():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[_ONLY_LOOPBACK])
        with closing(browser):
            yield browser
