"""The console in a real browser."""

import re

from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from sessionwire_protocol import ToolView
from sessionwire_server.agents import AgentInfo, Choice, Model, Text, Thinking, ToolCall, ToolResult
from tests.console.page import PHONE, button, open_tools, ready, say, serving, shows, tab
from tests.server.agents import GatedAgent
from tests.server.running import start_server

HOSTILE = "<img src=x onerror=alert(1)><u>bad<u>"
KINDS = "text markdown spans section code diff file list kv link attachment image notice"


def test_blocks_uploads_subagents_and_frames_under_a_prefix(browser, tmp_path):
    def mount(app):
        return Starlette(routes=[Mount("/agent", app)], lifespan=app.router.lifespan_context)

    with serving(tmp_path, wrap=mount) as server, tab(browser, f"{server.http}/agent/") as page:
        say(page, "/tools now")
        shows(page, "Failed: 1.")
        open_tools(page)
        for kind in KINDS.split():
            expect(page.locator(f"details > .blocks [data-block={kind}]").first).to_be_visible()
        page.get_by_alt_text("A colour gradient").scroll_into_view_if_needed()
        expect(page.get_by_alt_text("A colour gradient")).to_have_js_property("naturalWidth", 64)

        page.set_input_files("[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"hello"})
        say(page, "Read this")
        shows(page, "You sent: a")
        assert page.request.get(page.locator(".user a").get_attribute("href")).body() == b"hello"

        say(page, "/subagent go")
        button(page, "Open subagent").click()
        expect(page.get_by_role("complementary")).to_contain_text("You said: “Look into this")
        button(page, "Raw frames").click()
        page.get_by_label("Filter frames").fill("user_message")
        page.locator(".frame.sent summary").first.click()
        expect(page.locator(".frame pre")).to_contain_text('"text": "/tools now"')


def test_two_tabs_steer_cancel_and_unread(browser, tmp_path):
    agent = GatedAgent()
    with serving(tmp_path, agent) as server, tab(browser, server.http) as one:
        say(one, "hold")
        shows(one, "so far")
        with tab(browser, one.url) as two:
            shows(two, "so far")
            say(two, "second thoughts")
            button(two, "Take back").click()
            expect(two.locator("#editor")).to_have_value("second thoughts")
            button(two, "Steer").click()
            expect(two.locator(".queued")).to_contain_text("second thoughts")
            button(one, "Stop").click()
            expect(one.locator("#editor")).to_have_value("second thoughts")
            expect(two.locator(".queued")).to_have_count(0)
        say(one, "hold")
        expect(one.locator("[aria-busy=true]")).to_contain_text("so far")
        say(one, "steered")
        button(one, "New session").click()
        expect(one.locator(".welcome")).to_be_visible()
        agent.gate.set()
        one.get_by_role("img", name="Unread").click()
        expect(one.locator(".answer")).to_have_text(["so far", "so far, so good", "ok"])
        expect(one.locator(".user")).to_have_text(["hold", "hold", "steered"])
        expect(one.get_by_role("img", name="Unread")).to_have_count(0)


def test_sign_in_then_the_server_is_killed_mid_turn(browser, tmp_path):
    flags = ["--token", "a-long-enough-token-for-a-test"]
    with start_server(tmp_path, *flags) as first, tab(browser, f"{first.http}/#token={flags[1]}") as page:
        say(page, "/permission please")
        expect(page.locator("#permission")).to_be_visible()
        page.locator("#editor").fill("my draft")
        first.kill()
        expect(page.locator(".dock")).to_contain_text("Reconnecting")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("still in the editor")
        with start_server(tmp_path, *flags, "--port", first.port):
            shows(page, "interrupted")
            expect(page.locator("#permission")).to_have_count(0)
            expect(page.locator(".user")).to_have_count(1)
            page.reload()
            button(page, "Send").click()
            shows(page, "You said: “my draft”")
            page.locator("#editor").fill("not for the next user")
            button(page, "Help and sign-out").click()
            button(page, "Sign out of this browser").click()
            expect(page.get_by_label("Token")).to_be_visible()
            assert page.evaluate("localStorage.length") == 0


def test_by_keyboard_alone(browser, tmp_path):
    with serving(tmp_path) as server, tab(browser, server.http) as page:
        (server.root / "notes.txt").write_text("")
        keys, editor = page.keyboard, page.locator("#editor")
        ready(page)
        for typed, offered in (("/perm", "/permission"), ("@not", "notes.txt")):
            keys.type(typed)
            expect(page.locator("#picker[aria-busy=false] [aria-selected=true]")).to_contain_text(offered)
            keys.press("Enter")
        expect(editor).to_have_value("/permission @notes.txt ")
        keys.press("Enter")
        expect(page.locator("#permission")).to_contain_text("Fix the typo")
        with tab(browser, page.url) as other:
            expect(other.locator("#permission")).to_be_visible()
            keys.press("ControlOrMeta+j")
            expect(page.locator("#permission")).to_be_focused()
            while not page.evaluate("document.activeElement.matches('button')"):
                keys.press("Tab")
            keys.press("Enter")
            shows(other, "Failed: 0.")
            expect(other.locator("#permission")).to_have_count(0)
        keys.press("ControlOrMeta+Shift+o")
        expect(page.locator(".welcome")).to_be_visible()
        keys.press("ControlOrMeta+k")
        expect(page.locator("#search")).to_be_focused()
        keys.type("notes\n")
        shows(page, "Failed: 0.")
        expect(editor).to_be_focused()


def test_on_a_phone(browser, tmp_path):
    with serving(tmp_path) as server, tab(browser, f"{server.http}/#session=none", **PHONE) as page:
        button(page, "Start a new session").click()
        page.get_by_label("Model", exact=True).select_option(label="Scripted Careful")
        page.get_by_label("Thinking level").select_option("high")
        say(page, "/tools " + "w" * 300)
        shows(page, "Failed: 1.")
        page.reload()
        expect(page.get_by_label("Model", exact=True)).to_have_value("scripted/careful")
        expect(page.get_by_label("Thinking level")).to_have_value("high")
        for part in (".scroller", ".dock", "header"):
            assert page.locator(part).evaluate("box => box.scrollWidth") <= PHONE["width"]
        button(page, "Open sessions").tap()
        page.locator(".sessions a").tap()
        expect(page.locator(".sidebar")).not_to_be_in_viewport()


def test_a_long_history_is_drawn_in_part_and_followed_only_at_its_end(browser, tmp_path):
    with serving(tmp_path) as server:
        client = server.attach()
        for number in range(40):
            client.turn(f"number {number}")
        session = client.all("attached")[0]["sessionId"]
        with tab(browser, f"{server.http}/#session={session}") as page:
            messages = page.locator(".message")
            expect(messages).to_have_count(60)
            client.turn("followed")
            expect(page.get_by_text("You said: “followed”.", exact=True)).to_be_in_viewport()
            page.get_by_role("button", name="Show earlier").click()
            expect(messages).to_have_count(82)
            client.turn("not followed")
            shows(page, "You said: “not followed”")
            expect(messages.last).not_to_be_in_viewport()
            button(page, "Jump to the end").click()
            expect(messages.last).to_be_in_viewport()


class HostileAgent:
    info = AgentInfo(version="1", models=[Model(id="a/b", label=HOSTILE)], commands={HOSTILE: HOSTILE})

    async def step(self, step):
        if not step.prompt:
            raise RuntimeError(HOSTILE)
        text = {"kind": "text", "text": HOSTILE}
        lines = [{"kind": "added", "text": HOSTILE}]
        hunk = {"oldStart": 1, "oldLines": 0, "newStart": 1, "newLines": 1, "lines": lines}
        body = [
            {"kind": "markdown", "text": HOSTILE},
            {"kind": "spans", "spans": [{"text": HOSTILE}]},
            {"kind": "section", "label": HOSTILE, "content": [{"kind": "list", "items": [text]}]},
            {"kind": "code", "lang": HOSTILE, "text": HOSTILE},
            {"kind": "diff", "path": HOSTILE, "hunks": [hunk]},
            {"kind": "file", "path": HOSTILE},
            {"kind": "kv", "pairs": [(HOSTILE, HOSTILE)]},
            {"kind": "link", "href": " javascript:alert(1)", "label": HOSTILE},
            {"kind": "attachment", "name": HOSTILE, "url": "javascript:alert(1)", "isImage": False},
            {"kind": "attachment", "name": HOSTILE, "url": "/attachment/../healthz", "isImage": True},
            {"kind": "notice", "severity": "warn", "text": HOSTILE},
        ]
        view = ToolView.model_validate({"label": HOSTILE, "title": [text], "summary": [text], "body": body})

        async def run(tool):
            await tool.ask(HOSTILE, [Choice(id="yes", name=HOSTILE, kind="allow_once")])
            return ToolResult(view)

        yield Thinking(HOSTILE)
        yield Text(f"{HOSTILE} **bold** [a](javascript:alert(1)) [b](data:text/html,x) [c](/sign-out)\n\n")
        yield Text(f"![d](/healthz)\n\n```html\n{HOSTILE}\n```")
        yield ToolCall(name=HOSTILE, view=view, run=run)


def test_hostile_text_stays_text(browser, tmp_path):
    with serving(tmp_path, HostileAgent()) as server, tab(browser, server.http) as page:

        def stays_text(part):
            expect(page.locator(part).first).to_contain_text(HOSTILE)
            expect(page.locator("u, [onerror], img:not([src$='icon.svg'])")).to_have_count(0)

        (server.root / HOSTILE).mkdir()
        (server.root / HOSTILE / HOSTILE).write_text("")
        stays_text(".starters")
        page.locator("#editor").fill("@bad")
        stays_text("#picker")
        page.set_input_files("[type=file]", {"name": HOSTILE, "mimeType": "text/html", "buffer": b"<u>"})
        stays_text(".composer .chip")
        say(page, HOSTILE)
        stays_text("#permission")
        page.locator("#permission .primary").click()
        stays_text(".assistant > .notice.error")
        open_tools(page)
        page.locator(".thinking summary").click()
        page.locator(".tool > .link").click()
        stays_text(".chain")
        button(page, "Raw frames").click()
        for part in (".user", ".answer", ".thinking", ".tool dl", ".sessions", "h1", "select", ".panel"):
            stays_text(part)
        expect(page.locator(".answer strong")).to_have_text("bold")
        expect(page.locator(".assistant a[href]")).to_have_count(0)
        page.locator(".folder").click()
        page.locator(".directories button").last.click()
        stays_text("dialog [role=status]")
        button(page, "Work here").click()
        stays_text(".folder")
        expect(page).to_have_title(re.compile(re.escape(HOSTILE)))
