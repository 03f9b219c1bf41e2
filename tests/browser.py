"""A real browser for the tests: the system's Chromium, driven by Playwright.

with chromium() as browser, open_page(browser, width=390) as page:
    page.goto(url)

Playwright's synchronous API runs an event loop in the calling thread, so `asyncio.run` cannot be used
there until `chromium()` has ended. Keep it to one test or one module, never a whole session.
"""

import fcntl
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def find_chromium():
    """Its path. Root on Debian installs it if need be; others skip the test, or fail it in CI."""
    # Held while looking too: apt puts the program on PATH before it is ready to run.
    with Path(tempfile.gettempdir(), f"sessionwire-chromium-{os.geteuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _on_path() and os.geteuid() == 0 and shutil.which("apt-get"):
            _apt("update")
            _apt("install", "--yes", "--no-install-recommends", "chromium")
        if path := _on_path():
            return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop("this test needs Chromium: install it, and put `chromium` on PATH")


def _on_path():
    return next(filter(None, map(shutil.which, NAMES)), None)


def _apt(*arguments):
    done = subprocess.run(
        ["apt-get", "--quiet", "-o", "DPkg::Lock::Timeout=300", *arguments],
        env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"apt-get {arguments[0]} failed:\n{done.stdout}{done.stderr}"


@contextmanager
def chromium():
    path = find_chromium()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def open_page(browser, *, width=1280, height=800, **options):
    """A page with storage of its own. `options` go to `new_context`, as in `color_scheme="dark"`.

    An uncaught script error fails the test. So does an HTTP request for anything but this machine,
    which is stopped before it leaves.
    """
    faults = []

    def refuse(route):
        faults.append(f"a request for {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    try:
        context.route(_is_outside, refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"a script error: {error}"))
        yield page
    finally:
        context.close()
    assert not faults, faults


def _is_outside(url):
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname not in ("127.0.0.1", "localhost", "::1")
