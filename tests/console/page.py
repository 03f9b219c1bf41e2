"""The console as a test drives it."""

from contextlib import contextmanager

from playwright.sync_api import expect

from sessionwire_server import Settings, create_app
from tests.browser import open_page
from tests.postgres import store_in
from tests.server.running import TIMEOUT, run_app

expect.set_options(timeout=TIMEOUT * 1000)
PHONE = {"width": 390, "height": 780, "is_mobile": True, "has_touch": True}


@contextmanager
def serving(folder, agent=None, wrap=lambda app: app, **settings):
    (folder / "shop").mkdir(exist_ok=True)
    settings = Settings(root=folder / "shop", store=store_in(folder), **settings)
    with run_app(wrap(create_app(settings, agent=agent)), settings) as server:
        yield server


@contextmanager
def tab(browser, url, **options):
    """Whatever the Content-Security-Policy has to block fails the test: it is only the second guard."""
    blocked = []
    with open_page(browser, reduced_motion="reduce", **options) as page:
        page.set_default_timeout(TIMEOUT * 1000)
        page.on("console", lambda line: "Content Security Policy" in line.text and blocked.append(line.text))
        page.goto(url)
        yield page
    assert not blocked


def ready(page):
    expect(page.get_by_label("Model", exact=True)).to_be_enabled()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def say(page, text):
    ready(page)
    page.locator("#editor").fill(text)
    page.locator(".composer .primary").click()
    expect(page.locator("#editor")).to_have_value("")


def shows(page, text):
    expect(page.get_by_role("log", name="Conversation", exact=True)).to_contain_text(text)


def open_tools(page):
    closed = page.locator(".tool details:not([open]) > summary")
    while closed.count():
        closed.first.click()
