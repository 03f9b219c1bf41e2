"""One test, because a browser and a site cost too much to make once for each worker."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from sessionwire.emit import site
from tests.browser import chromium, open_page
from tests.site.pages import ATTACK, hostile, ours, write

PHONE = 360
FAULTS_OF_LAYOUT = """() => {
    const faults = [], root = document.documentElement;
    if (root.scrollWidth > root.clientWidth) faults.push("the page scrolls sideways");
    for (const svg of document.querySelectorAll("svg")) {
        const frame = svg.viewBox.baseVal, labels = [...svg.querySelectorAll("text")];
        const boxes = labels.map((label) => label.getBBox());
        const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width
            && a.y + 2 < b.y + b.height && b.y + 2 < a.y + a.height;
        boxes.forEach((box, index) => {
            const outside = box.x < 0 || box.x + box.width > frame.width || box.y + box.height > frame.height;
            if (outside || boxes.slice(0, index).some((other) => overlap(box, other)))
                faults.push(`a label is cut or covered: ${labels[index].textContent}`);
        });
    }
    return faults;
}"""
SHOW_CONTENT_OF = """async (source) => {
    const content = new DOMParser().parseFromString(source, "text/html").querySelector("main");
    document.querySelector("main").replaceWith(content);
    await Promise.all([...document.images].map((image) => image.decode()));
}"""


@contextmanager
def hosted(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def visit(browser, base, **options):
    """A page that asks for nothing outside `base`, and of which nothing is blocked or missing."""
    faults = []
    with open_page(browser, **options) as page:
        page.on("request", lambda request: request.url.startswith(base) or faults.append(request.url))
        page.on("console", lambda message: faults.append(message.text))
        yield page
    assert faults == []


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    return page.locator(".search li a")


def test_the_site_works_in_chromium(tmp_path):
    expect.set_options(timeout=60_000)
    files = ours()[0]
    base = write(tmp_path / "a site", files).as_uri()
    odd = write(tmp_path / "odd", site.build(hostile(tmp_path))).as_uri()
    with chromium() as browser:
        with visit(browser, base, width=PHONE, color_scheme="dark") as page:
            every_page_fits(page, base, ["index.html"])
            all_content_fits(page, files)
            the_menu_of_a_phone_leads_to_a_rule(page, base)
            the_search_finds_and_goes(page, base)
        with hosted(tmp_path) as host, visit(browser, f"{host}/a%20site") as page:
            every_page_fits(page, f"{host}/a%20site", ["index.html", "protocol/core.html"])
            the_search_finds_and_goes(page, f"{host}/a%20site")
        with visit(browser, odd, width=PHONE) as page:
            every_page_fits(page, odd, ["rules.html", "rules_.html", "index.html"])
            markup_stays_text_in_the_search(page)


def every_page_fits(page, base, names):
    for name in names:
        page.goto(f"{base}/{name}")
        assert page.evaluate(FAULTS_OF_LAYOUT) == [], name


def all_content_fits(page, files):
    """Each page's content in turn, in the page that is open: loading one costs four times as much."""
    for name in (name for name in files if name.endswith(".html")):
        page.evaluate(SHOW_CONTENT_OF, files[name])
        assert page.evaluate(FAULTS_OF_LAYOUT) == [], name


def the_menu_of_a_phone_leads_to_a_rule(page, base):
    page.goto(f"{base}/index.html")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    expect(page.locator("nav")).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    page.locator("nav a[href='protocol/rules.html']").click()
    page.locator("[id='rule-core.cancel.idle'] a").click()
    expect(page).to_have_url(f"{base}/protocol/core.html#rule-core.cancel.idle")
    expect(page.locator("h3:target + p + figure")).to_be_in_viewport()


def the_search_finds_and_goes(page, base):
    page.goto(f"{base}/manual/check.html")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for words, target in [
        ("Cancel idle", "protocol/core.html#rule-core.cancel.idle"),
        ("session/new", "specs/acp/index.html#command-session~2Fnew"),
        ("close 4429", "specs/graphql-transport-ws/index.html#close-4429"),
        ("tagged unions", "manual/shapes.html#tagged-unions"),
    ]:
        expect(search(page, words).first).to_have_attribute("href", f"{base}/{target}")
    search(page, "((no-such-words*")
    expect(page.get_by_role("status")).to_have_text("No results")
    search(page, "session/new")
    page.keyboard.press("Enter")
    expect(page.locator("h3:target")).to_have_text("session/new")
    expect(page.locator("h3:target")).to_be_in_viewport()


def markup_stays_text_in_the_search(page):
    found = search(page, "<img command").first
    expect(found.locator("strong")).to_have_text(ATTACK)
    found.click()
    expect(page.locator("h3:target")).to_have_text(ATTACK)
    assert page.evaluate("[window.hit, document.images.length]") == [None, 0]
