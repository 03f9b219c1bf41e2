"""Every capability but `core`, with its requests on different nodes."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import pytest

from tests.channel.room import Room
from tests.journal.user import User, note
from tests.platform.hooks.receiving import receiving
from tests.review.reviewer import Reviewer, statuses
from tests.rpc.client import WebClient
from tests.server.running import TIMEOUT, environment, start_server, wait_until
from tests.telegram.bot_api import ALLOWED, TOKEN, BotApi

FLAGS = (
    *("--permission-policy", "deny", "--report-receipts", "owner/work#1"),
    *("--allow-webhook", "127.0.0.1", "--lease", 3),
)
SURFACES = "core,rpc,platform"


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.database()


@pytest.fixture(scope="module")
def telegram():
    with BotApi() as mock:
        yield mock


@pytest.fixture(scope="module")
def nodes(url, telegram, tmp_path_factory):
    """The first polls Telegram, until the test that kills it. They share a machine's state folder."""
    folder = tmp_path_factory.mktemp("views")
    variables = {"XDG_STATE_HOME": str(folder), "SESSIONWIRE_TELEGRAM_TOKEN": TOKEN}
    shared = (*FLAGS, "--store", url, "--root", folder / "0" / "root")
    bot = ("--telegram-api", telegram.url, "--telegram-users", ALLOWED, "--surfaces", f"{SURFACES},telegram")
    with ExitStack() as running:

        def start(name, *flags):
            return running.enter_context(start_server(folder / name, *shared, *flags, env=variables))

        first = start("0", *bot)
        wait_until(lambda: "telegram is polling" in first.log.read_text())
        yield first, start("1", *bot), start("2", "--surfaces", SURFACES)


@pytest.fixture
def pair(nodes):
    yield nodes[1:]
    for node in nodes:
        while node.clients:
            node.clients.pop().close()


def api(node):
    return httpx.Client(base_url=f"{node.http}/api/v1", trust_env=False, timeout=TIMEOUT, verify=False)


def rpc(node):
    node.clients.append(WebClient(f"{node.url}rpc"))
    return node.clients[-1].hello()


def watcher(node, session_id):
    client = node.connect()
    client.do("watch_permissions", sessionId=session_id)
    return client


def seen(client, type, **fields):
    return next(iter(client.all(type, **fields)), None) or client.until(type, **fields)


def room_with_agent(node, session_id):
    members = [{"name": "ana", "can": "speak"}, {"name": "bot", "can": "speak", "session": session_id}]
    return Room(node, members)


def is_asking(state):
    return state["phase"]["kind"] == "permission"


@pytest.mark.parametrize("prompt", ["/permission", "/delegate-permission"])
def test_a_request_is_shown_on_every_node_and_answered_once(pair, prompt):
    a, b = pair
    asker = a.attach()
    early = watcher(b, asker.session_id)  # were it not counted, the policy would deny the request
    asker.say(prompt)
    request = early.until("permission_request")
    late = [watcher(node, asker.session_id) for node in pair]
    assert [each.all("permission_request") for each in late] == [[request]] * 2

    request_id = request["permission"]["id"]
    assert "option_not_offered" in early.refused("answer_permission", requestId=request_id, optionId="x")
    rivals = {"allow": late[1], "always": early}
    sent = {k: each.send("answer_permission", requestId=request_id, optionId=k) for k, each in rivals.items()}
    [winner] = [k for k, each in rivals.items() if each.until("response", id=sent[k])["success"]]
    assert [seen(each, "permission_resolved")["optionId"] for each in (early, *late)] == [winner] * 3
    assert seen(asker, "tool_result")["isError"] is False
    assert "not_pending" in early.refused("answer_permission", requestId=request_id, optionId="allow")
    assert not watcher(b, asker.session_id).all("permission_request")


def test_the_policy_applies_when_no_node_watches_the_session(pair):
    a, b = pair
    asker = a.attach()
    watcher(b, b.attach().session_id)
    asker.say("/permission")
    assert asker.until("tool_result")["isError"] is True


def test_a_thread_is_run_answered_and_cancelled_from_either_node(pair, url, tmp_path):
    here = Reviewer(pair[0])
    there = Reviewer(pair[1], here.id)
    here.prompt("/permission")
    asked = there.until(is_asking)["phase"]["permission"]
    there.prompt("/permission")
    newcomer = ("--store", url, "--surfaces", "core")
    with start_server(tmp_path, *newcomer, env={"XDG_STATE_HOME": str(tmp_path)}) as new:
        state = Reviewer(new, here.id).state()
        assert (state["phase"]["permission"], statuses(state)) == (asked, ["running", "queued"])
    there.do("agent.permission", requestId=asked["id"], optionId="allow")
    for side in (here, there):
        side.until(lambda state: is_asking(state) and statuses(state) == ["completed", "running"])
    here.prompt("last")
    there.do("agent.cancel")
    assert here.settled() == there.settled()
    assert statuses(there.state()) == ["completed", "failed", "completed"]


def test_an_rpc_hold_binds_every_node_and_a_prompt_waits_for_another_nodes_run(pair):
    attached = pair[0].attach()
    attached.turn("first")
    holder, rival = rpc(pair[1]), rpc(pair[0])
    assert holder.server_id == rival.server_id
    holder.do("attach", attached.session_id)
    assert rival.refused("attach", attached.session_id) == "session_in_use"
    assert holder.do("prompt", attached.session_id, ["/long"])["value"]["kind"] == "completed"
    holder.close()
    wait_until(lambda: rival.ask("attach", attached.session_id)["ok"])


def test_an_agent_answers_each_message_once_wherever_it_was_posted(pair):
    here = room_with_agent(pair[0], pair[1].attach().session_id)
    there = Room(pair[1], channel=here.id)
    asked = [room.say(f"message {number}") for number in range(2) for room in (here, there)]
    assert here.through(8) == there.through(8)
    assert [(is_note, to) for _, is_note, to in here.said_by("bot")] == [(False, each) for each in asked]


def test_a_subscription_has_every_nodes_appends_in_order(pair):
    with closing(User(pair[0].url)) as one, closing(User(pair[1].url)) as other:
        one.call("subscribe", thread_id="both")
        subscription = one.all("journal.subscribed")[0]["id"]
        for number in range(40):
            (one, other)[number % 2].send("journal.append", event=note(number, thread_id="both"))
        while len(one.delivered(subscription)) < 40:
            one.receive()
        assert one.delivered(subscription) == other.call("query", thread_id="both", limit=100)["events"]


def test_the_feed_crosses_nodes_and_a_revoked_token_ends_its_streams(pair, url):
    def token(*arguments):
        command = [sys.executable, "-m", "sessionwire", "token", *arguments, "--store", url]
        subprocess.run(command, check=True, capture_output=True, env=environment(), timeout=TIMEOUT)

    with api(pair[0]) as here, api(pair[1]) as there:
        here.post("/user/repos", json={"name": "feed"})
        made = here.post("/tokens", json={"holder": "owner"}).json()
        headers = {"authorization": f"Bearer {made['token']}", "accept": "text/event-stream"}
        with there.stream("GET", "/events?repos=owner/feed", headers=headers) as stream:
            events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
            pushed = here.post("/repos/owner/feed/events", json={"event": "push", "payload": {}}).json()
            assert pushed in events
            token("revoke", made["id"])
            assert pushed not in list(events)
        assert [each.get("/token", headers=headers).status_code for each in (here, there)] == [401] * 2


def test_three_couriers_send_each_event_once_and_in_order(pair):
    with receiving() as receiver, api(pair[0]) as here, api(pair[1]) as there:
        here.post("/user/repos", json={"name": "hooked"})
        here.post("/repos/owner/hooked/hooks", json={"config": {"url": receiver.url, "secret": "hush"}})
        assert receiver.next().headers["x-gild-event"] == "ping"
        for number, each in enumerate([here, there] * 3):
            each.post("/repos/owner/hooked/events", json={"event": "push", "payload": {"number": number}})
        assert [receiver.next().payload["number"] for _ in range(6)] == list(range(6))


def test_a_session_has_one_receipt_that_counts_each_tool_once(pair):
    with api(pair[0]) as here:
        here.post("/user/repos", json={"name": "work"})
        here.post("/repos/owner/work/pulls", json={"number": 1})
        client = pair[1].attach()
        client.turn("/tools")

        def own():
            receipts = here.get("/repos/owner/work/pulls/1/sessions?per_page=100").json()
            return [each for each in receipts if each["notes"] == f"Session {client.session_id}"]

        cursor = "0"
        while not any(each["state"]["status"] == "idle" for each in own()):
            cursor = here.get("/events", params={"since": cursor}).json()["cursor"]
        assert [len(each["commands"]) for each in own()] == [3]


def test_the_other_nodes_take_up_all_that_a_dead_one_was_doing(nodes, pair, telegram):
    doomed, (a, b) = nodes[0], pair
    everything = b.connect()
    everything.do("watch_permissions")

    thread_id = (starter := Reviewer(doomed)).id
    starter.prompt("/permission")
    starter.prompt("queued")
    (thread := Reviewer(a, thread_id)).until(is_asking)
    request = seen(everything, "permission_request")

    busy = a.attach()  # a live node's run, behind which the doomed node's member waits
    busy.say("/permission")
    kept = seen(everything, "permission_request", sessionId=busy.session_id)
    room = Room(b, channel=(opened := room_with_agent(doomed, busy.session_id)).id)
    asked = opened.say("hello")

    held = rpc(doomed).hold_new()
    telegram.say("/permission")
    telegram.shown("Fix the typo")
    telegram.say("/help")
    chat_session = telegram.shown("This chat's session")["text"].split()[-1].rstrip(".")

    doomed.kill()

    seen(everything, "permission_resolved", requestId=request["permission"]["id"], outcome="withdrawn")
    assert statuses(thread.settled()) == ["failed", "failed"]
    everything.do("answer_permission", requestId=kept["permission"]["id"], optionId="allow")
    answer = room.through(2)[1]
    assert (answer["answers"], "note" in answer) == (asked, False)
    rival = rpc(b)
    wait_until(lambda: rival.ask("attach", held)["ok"])

    closed = telegram.until(lambda: (shown := telegram.shown("Fix the typo"))["buttons"] == {} and shown)
    chat = b.attach(sessionId=chat_session)
    chat.say("/permission")
    question = telegram.until(lambda: next((dict(m) for m in telegram.chats[ALLOWED] if m["buttons"]), None))
    assert question["message_id"] != closed["message_id"]
    assert telegram.press(question, "Allow") is None
    assert chat.until("tool_result")["isError"] is False
