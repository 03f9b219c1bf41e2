"""Take the manual's pictures of the console, on the scripted agent: `python -m console.screenshot`."""

import tempfile
from pathlib import Path

from tests.browser import chromium
from tests.console.page import button, say, serving, shows, tab
from tests.node import ROOT

_SELECT = """({ firstChild: text }, quote) => {
  const at = text.data.indexOf(quote);
  getSelection().setBaseAndExtent(text, at, text, at + quote.length);
}"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server, chromium() as browser:
        for prompt in ("Why does the checkout test fail?", "Write the release notes"):
            server.attach().turn(prompt)
        with tab(browser, server.http, width=1120, height=760) as page:
            say(page, "/permission Fix the greeting")
            shows(page, "Waiting for permission")
            page.locator(".sessions .waiting").wait_for()
            page.screenshot(path=ROOT / "docs/console.png")
        with tab(browser, server.http, width=1120, height=760) as page:
            say(page, "Round each total once, after adding the tax")
            for at, (quote, body) in enumerate((("once", "Up or down?"), ("the tax", "And shipping?"))):
                page.locator("[data-reviewed] p").first.evaluate(_SELECT, quote)
                button(page, "Comment").click()
                page.get_by_label("Your comment").fill(body)
                page.keyboard.press("Enter" if at else "Control+Enter")
                button(page, "Edit" if at else "Reply").wait_for()
            page.locator(".transcript .scroller").evaluate("box => box.scrollTo(0, 0)")
            page.mouse.move(0, 0)
            page.screenshot(path=ROOT / "docs/comments.png")


if __name__ == "__main__":
    main()
