"""Take the manual's picture of the console, on the scripted agent: `python -m console.screenshot`."""

import tempfile
from pathlib import Path

from tests.browser import chromium
from tests.console.page import say, serving, shows, tab
from tests.node import ROOT


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server, chromium() as browser:
        for prompt in ("Why does the checkout test fail?", "Write the release notes"):
            server.attach().turn(prompt)
        with tab(browser, server.http, width=1120, height=760) as page:
            say(page, "/permission Fix the greeting")
            shows(page, "Waiting for permission")
            page.locator(".sessions .waiting").wait_for()
            page.screenshot(path=ROOT / "docs/console.png")


if __name__ == "__main__":
    main()
