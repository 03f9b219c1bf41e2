"""What the console offers when the server has `journal` and `review`."""

import pytest
from playwright.sync_api import expect

from sessionwire_server.agents import ScriptedAgent, Text
from tests.console.page import PHONE, button, say, serving, shows, tab

PLAN = (
    "# Plan 🧾\n\nRound the total **once**, with [`round`](https://example.org/round) &amp; no float.\n\n"
    "1. Sum the total\n2. Add tax\n\n```python\ntotal = round(net * 1.2)\n```\n\n"
    "| a | b |\n|---|---|\n| x | y |\n\n> Cents\\* only"
)
HOSTILE = "<img src=x onerror=alert(1)><u>bad</u>"
# Where a word is on the screen, the `nth` time that it comes in the first answer.
PLACE = """([word, nth]) => {
  const walker = document.createTreeWalker(document.querySelector(".answer"), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    if (!node.data.includes(word) || nth--) continue;
    const [range, at] = [new Range(), node.data.indexOf(word)];
    range.setStart(node, at);
    range.setEnd(node, at + word.length);
    const { left, right, top, height } = range.getBoundingClientRect();
    return [left + 1, right - 1, top + height / 2];
  }
}"""
MARKS = "id => [...(CSS.highlights.get(id) ?? [])].map(r => [`${r}`, r.startContainer.parentNode.tagName])"


class Planner(ScriptedAgent):
    async def step(self, step):
        if step.prompt and step.prompt.text == "Plan it":
            yield Text(PLAN)
        else:
            async for output in super().step(step):
                yield output


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console"), Planner()) as server:
        yield server


def planned(page):
    say(page, "Plan it")
    expect(page.locator("[data-reviewed]")).to_contain_text("Cents* only")
    expect(page.locator(".activity")).to_have_count(0)


def drag(page, first, last):
    (left, _, y), (_, right, end_y) = page.evaluate(PLACE, first), page.evaluate(PLACE, last)
    page.mouse.move(left, y)
    page.mouse.down()
    page.mouse.move(right, end_y, steps=2)
    page.mouse.up()


def comment(page, text):
    expect(page.locator(".comment-form textarea")).to_be_focused()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(page.locator(".comment-form")).to_have_count(0)


def marks(page, name):
    """The text of each mark, and the tag of what holds its start."""
    return page.evaluate(MARKS, name)


def test_why_leads_back_to_the_users_message(browser, server):
    with tab(browser, server.http) as page:
        steps = page.locator(".chain h3 > span")
        say(page, "/permission first")
        button(page, "Why Edit?").click()
        expect(steps).to_have_text(["You wrote", "The agent said"])
        button(page, "Allow").click()
        expect(steps).to_contain_text(["It called edit", "You allowed it", "The call succeeded"])
        shows(page, "Failed: 0.")

        say(page, f"/tools {HOSTILE}")
        shows(page, "Failed: 1.")
        button(page, "Why this change?").click()
        expect(page.get_by_role("complementary", name="Why this change to greet.py?")).to_be_focused()
        expect(steps).to_have_text(
            ["You wrote", "The agent said", "It called edit", "The call succeeded", "greet.py was changed"]
        )
        expect(page.locator(".chain li").first).to_contain_text(f"/tools {HOSTILE}")
        page.get_by_label("Show all").check()
        expect(page.locator(".chain .mono")).to_contain_text(["INTENT_TOOL_CALL", "FILE_MUTATION_APPLIED"])
        page.keyboard.press("Escape")
        expect(button(page, "Why this change?")).to_be_focused()


def test_comments_by_mouse_are_marked_edited_sent_and_answered_in_every_tab(browser, server):
    with tab(browser, server.http, height=1100) as page:
        planned(page)
        drag(page, ["total", 1], ["total", 1])
        assert 0 < button(page, "Comment").bounding_box()["y"] - page.evaluate(PLACE, ["total", 1])[2] < 30
        button(page, "Comment").click()
        comment(page, "Which one?")
        drag(page, ["Plan", 0], ["only", 0])
        button(page, "Comment").click()
        comment(page, "All of it")
        assert ["total", "LI"] in marks(page, "unsent")
        with tab(browser, page.url) as other:
            expect(other.locator(".queued")).to_contain_text("2 comments")
            button(page, "Delete").last.click()
            button(page, "Edit").first.click()
            page.get_by_label("Your comment").fill("")
            comment(page, HOSTILE)
            expect(other.locator(".remark p")).to_have_text([HOSTILE])
            assert marks(other, "unsent") == [["total", "LI"]]
            button(other, "Send comment").click()
            expect(page.locator(".byline .strong")).to_have_text(["You", "Agent"])
        assert (marks(page, "unsent"), marks(page, "sent")) == ([], [["total", "LI"]])
        expect(page.locator("u, [onerror]")).to_have_count(0)
        page.mouse.click(*page.evaluate(PLACE, ["total", 1])[1:])
        expect(page.locator(".discussion")).to_be_focused()
        button(page, "Reply").click()
        page.get_by_label("Your reply").fill("/fail")
        page.keyboard.press("ControlOrMeta+Enter")
        expect(page.locator(".byline").last).to_contain_text("Not answered")
        button(page, "Send again").click()
        expect(page.locator(".user", has_text="/fail")).to_have_count(2)


def test_a_comment_by_keyboard_alone(browser, server):
    with tab(browser, server.http) as page:
        planned(page)
        keys, text = page.keyboard, page.locator(".answer > .markdown").first
        before = text.inner_text()
        keys.press("ControlOrMeta+e")
        expect(text).to_be_focused()
        for key in ("x", "Delete", "ArrowDown", *["Shift+ArrowRight"] * 5, "Enter"):
            keys.press(key)
        comment(page, "Up or down?")
        assert text.inner_text() == before
        expect(page.locator(".discussion > blockquote")).to_have_text("Round")
        expect(page.locator(".discussion")).to_be_focused()
        keys.press("Tab")
        keys.press("Enter")
        expect(page.get_by_label("Your comment")).to_be_focused()
        keys.press("ControlOrMeta+Enter")
        expect(page.locator(".byline .strong")).to_have_text(["You", "Agent"])


def test_a_comment_and_a_fork_on_a_phone(browser, server):
    with tab(browser, server.http, **PHONE) as page:
        planned(page)
        page.locator(".answer strong").select_text()
        button(page, "Comment").tap()
        page.get_by_label("Your comment").fill("w" * 200)
        button(page, "Save").tap()
        button(page, "Send comment").tap()
        expect(page.locator(".byline .strong")).to_have_text(["You", "Agent"])
        for part in (".scroller", ".dock", "header"):
            assert page.locator(part).evaluate("box => box.scrollWidth") <= PHONE["width"]
        button(page, "Fork after this answer").first.tap()
        expect(page.locator(".user")).to_have_text(["Plan it"])
        expect(page.locator(".discussion")).to_have_count(0)


def test_checkpoint_restore_compact_and_fork(browser, server):
    def recalled(page):
        count = page.locator(".answer").count()
        say(page, "/recall")
        expect(page.locator("[data-reviewed]")).to_have_count(count + 1)
        expect(page.locator(".activity")).to_have_count(0)
        return page.locator(".answer").last.inner_text()

    with tab(browser, server.http) as page:
        planned(page)
        button(page, "History").click()
        page.get_by_label("Checkpoint name").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(page.locator(".history li")).to_contain_text(HOSTILE)
        page.keyboard.press("Escape")
        say(page, "/permission forgotten")
        expect(page.locator("#permission")).to_be_visible()
        button(page, "History").click()
        button(page, "Restore").click()
        expect(page.locator("dialog [role=alert]")).to_contain_text("running")
        page.keyboard.press("Escape")
        button(page, "Stop").click()
        expect(page.locator(".activity")).to_have_count(0)
        button(page, "History").click()
        button(page, "Restore").click()
        expect(page.locator("dialog")).to_have_count(0)
        said = recalled(page)
        assert "Plan it" in said
        assert "forgotten" not in said

        button(page, "History").click()
        page.get_by_label("Summary").fill("We agreed on cents.")
        button(page, "Compact").click()
        expect(page.locator("dialog")).to_have_count(0)
        assert "We agreed on cents." in recalled(page)
        parent = page.url
        button(page, "History").click()
        button(page, "Fork here").click()
        expect(page.locator(".user")).to_have_text(["Plan it"])
        assert page.url != parent


def test_a_server_with_only_core_is_asked_for_nothing_else(browser, server):
    def only_core(route):
        route.fulfill(json={**route.fetch().json(), "capabilities": ["core"]})

    with tab(browser, "about:blank") as page:
        sent = []
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
        page.route("**/.well-known/sessionwire", only_core)
        page.goto(server.http)
        say(page, "/tools now")
        shows(page, "Failed: 1.")
        page.locator(".answer p").last.select_text()
        page.keyboard.press("ControlOrMeta+e")
        button(page, "Help and sign-out").click()
        expect(page.locator("dialog")).not_to_contain_text("Comment")
        expect(page.locator(".link, .icon-comment, .icon-fork, .discussion")).to_have_count(0)
        assert sent
        assert not [frame for frame in sent if '"thread.' in frame or '"journal.' in frame]
