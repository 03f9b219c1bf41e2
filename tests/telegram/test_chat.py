"""What a person does in a chat, and sees there."""

import re
from pathlib import Path

import httpx

from sessionwire_protocol import ToolView
from sessionwire_server.agents import Choice, Text, ToolCall, ToolResult
from tests.server.agents import FunctionAgent, view
from tests.telegram.bot_api import ALLOWED, ALSO_ALLOWED, GROUP, STRANGER, covered

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def console(server, telegram, chat=ALLOWED):
    telegram.say("/help", chat=chat)
    text = telegram.shown("This chat's session", chat)["text"]
    client = server.attach(sessionId=re.search(r"session is (\S+)\.", text)[1])
    client.barrier()
    return client


def prompts(agent):
    return [step.prompt.text for step in agent.steps if step.prompt]


def test_an_answer_grows_in_one_message(telegram, serve, agent):
    serve(agent)
    telegram.say("hold")
    draft = telegram.shown("so far")
    agent.gate.set()
    assert telegram.shown("so far, so good")["message_id"] == draft["message_id"]
    assert telegram.texts() == ["so far, so good"]


def test_a_long_answer_arrives_whole_within_the_limits(telegram, serve):
    lines = [f"😀 **{number}** <b>&.[" for number in range(250)]

    async def step(step):
        for line in lines:
            yield Text(line + "\n")
        yield Text("\n```py\n" + "𝄞" * 3000 + "\n```\n\n[the end](http://nowhere)")

    serve(FunctionAgent(step))
    telegram.say("go")
    telegram.shown("the end")
    expected = "".join(lines).replace("**", "") + "𝄞" * 3000 + "the end"
    assert "".join("".join(telegram.texts()).split()) == "".join(expected.split())
    bold = [text for message in telegram.chats[ALLOWED] for kind, text in covered(message) if kind == "bold"]
    assert bold[:200] == [str(number) for number in range(200)]


def test_only_allowed_users_are_heard_and_each_chat_has_its_session(telegram, serve, caplog):
    caplog.set_level("INFO", "sessionwire")
    serve()
    telegram.say("let me in", user=STRANGER)
    telegram.say("me too", user=STRANGER, chat=GROUP)
    telegram.say("/recall@other_bot", chat=GROUP)
    telegram.say("apples")
    telegram.shown("apples")
    telegram.say("/recall@Wire_Bot", user=ALSO_ALLOWED, chat=GROUP)
    telegram.say("/recall")
    assert telegram.shown("Messages before")["text"] == "Messages before this one: 2.\n\n• apples"
    telegram.shown("Messages before", GROUP)
    assert telegram.texts(GROUP) == ["Messages before this one: 0."]
    assert telegram.chats[STRANGER] == []
    assert STRANGER in [getattr(record, "user", None) for record in caplog.records]


def test_the_console_shares_the_session_and_steering_is_shown_once(telegram, serve, agent):
    server = serve(agent)
    telegram.say("hold")
    telegram.shown("so far")
    telegram.say("from the chat")
    client = console(server, telegram)
    client.say("from *the* console")
    assert covered(telegram.shown("another client"))[1] == ("blockquote", "from *the* console")
    agent.gate.set()
    client.until_idle()
    client.turn("and again")
    telegram.until(lambda: telegram.texts().count("ok") == 2)
    assert client.said == prompts(agent) == ["hold", "from the chat\n\nfrom *the* console", "and again"]
    first, _help, *rest = telegram.texts()
    assert first == "so far, so good"
    assert [text.split("\n")[-1] for text in rest] == ["from *the* console", "ok", "and again", "ok"]


def test_cancel_hands_back_steering_and_new_begins_afresh(telegram, serve, agent):
    serve(agent)
    telegram.say("/cancel")
    telegram.shown("Nothing is running.")
    telegram.say("hold")
    telegram.shown("so far")
    telegram.say("one more thing")
    telegram.say("/cancel")
    assert telegram.shown("never given")["text"].endswith("\none more thing")
    assert telegram.texts()[1:3] == ["so far", "Cancelled."]
    telegram.say("hold")
    telegram.until(lambda: telegram.texts().count("so far") == 2)
    telegram.say("/new")
    telegram.shown("a new session")
    telegram.say("hello")
    telegram.shown("ok")
    assert telegram.texts()[4:] == ["so far", "Cancelled.", "Your next message begins a new session.", "ok"]
    first, second, third = (step.session_id for step in agent.steps)
    assert first == second != third


def test_photos_and_files_reach_the_agent(telegram, serve, agent):
    serve(agent)
    sizes = [telegram.file(b"small", width=9, height=9), telegram.file(PNG, width=90, height=90)]
    telegram.say(photo=sizes, caption="look")
    telegram.shown("ok")
    telegram.say(document=telegram.file(b"1,2", file_name="../../sums.csv", mime_type="text/csv"))
    telegram.say(document=telegram.file(b"", file_size=20_000_001))
    telegram.say(location={"latitude": 1, "longitude": 2})
    telegram.shown("no file over 20 MB")
    telegram.shown("send text, a photo or a file")
    telegram.until(lambda: telegram.texts().count("ok") == 2)
    got = [
        (step.prompt.text, file.name, file.is_image, Path(file.path).read_bytes())
        for step in agent.steps
        for file in step.prompt.attachments
    ]
    assert got == [("look", "photo.jpg", True, PNG), ("", "sums.csv", False, b"1,2")]


def test_pictures_and_files_reach_the_chat(telegram, serve):
    async def run(tool):
        blocks = [
            await tool.image(PNG, "image/png", width=1, height=1, alt=""),
            await tool.attachment("logo.svg", b"<svg/>", "image/svg+xml"),
            await tool.attachment("empty.txt", b"", "text/plain"),
            {"kind": "attachment", "name": "store", "url": "/attachment/../../journal.db", "isImage": False},
        ]
        return ToolResult(ToolView.model_validate({"title": [], "body": blocks}))

    async def step(step):
        yield ToolCall(name="draw", view=view("a logo"), run=run) if step.prompt else Text("done")

    server = serve(FunctionAgent(step))
    telegram.say("go")
    telegram.shown("done")
    call, photo, document, apology, _done = telegram.chats[ALLOWED]
    assert call["text"] == "⚙ draw a logo"
    assert (photo["photo"], document["document"]) == (("image.png", PNG), ("logo.svg", b"<svg/>"))
    assert apology["text"].startswith("empty.txt could not be sent")

    client = console(server, telegram)
    address = f"{server.http}/upload?session={client.session_id}"
    uploaded = httpx.post(address, files={"file": ("notes.txt", b"hi")}, trust_env=False).json()
    client.say("", attachments=[{"id": uploaded["id"]}])
    telegram.until(lambda: ("notes.txt", b"hi") in [each.get("document") for each in telegram.chats[ALLOWED]])


def test_a_failure_is_shown(telegram, serve):
    serve()
    telegram.say("/fail")
    telegram.shown("The agent failed: the scripted model failed")


def test_buttons_answer_only_for_an_allowed_user_in_the_chat_that_was_asked(telegram, serve):
    serve(permission_policy="deny")
    telegram.say("hello")
    telegram.say("/permission", chat=GROUP)
    question = telegram.shown("Fix the typo", GROUP)
    assert list(question["buttons"]) == ["Allow", "Always allow", "Reject"]
    assert '+    return "hello"' in question["text"]
    assert telegram.press(question, "Allow", user=STRANGER) == "You are not allowed."
    assert telegram.press(question, "Allow", chat=ALLOWED) == "That request has ended."
    assert telegram.press(question, "Reject", user=ALSO_ALLOWED) is None
    telegram.shown("Failed: 1.", GROUP)
    closed = telegram.shown("Answered: Reject", GROUP)
    assert (closed["message_id"], closed["buttons"]) == (question["message_id"], {})
    assert telegram.press(question, "Allow") == "That request has ended."


def test_a_long_question_fits_and_the_console_can_answer_it(telegram, serve):
    chosen = []

    async def run(tool):
        chosen.append(await tool.ask("😀" * 4000, [Choice("é" * 256, "Yes", "allow_once")]))
        return ToolResult(view("done"))

    async def step(step):
        yield ToolCall(name="run", view=view("😀" * 5000), run=run) if step.prompt else Text("done")

    server = serve(FunctionAgent(step))
    telegram.say("go")
    assert list(telegram.shown("cut short")["buttons"]) == ["Yes"]
    client = server.connect()
    client.send("watch_permissions")
    request = client.until("permission_request")["permission"]
    client.do("answer_permission", requestId=request["id"], optionId="é" * 256)
    assert telegram.shown("Answered: Yes")["buttons"] == {}
    telegram.shown("done")
    assert [choice.name for choice in chosen] == ["Yes"]
