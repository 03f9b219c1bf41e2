"""The feed's pages, and who sees what."""

from sessionwire_server.journal.base import Event
from sessionwire_server.journal.rows import insert_events
from sessionwire_server.platform.feed import reading
from sessionwire_server.platform.feed.emitting import emit


def write(api, work):
    api.client.portal.call(api.app.state.sessions.journal.database.write, work)


def page(api, token=None, **params):
    reply = api.get("/events", params={"wait": 0, **params}, token=token)
    assert reply.status_code == 200, reply.text
    return reply.json()


def seen(api, token=None):
    return [each["payload"].get("n") or each["payload"]["message"] for each in page(api, token)["events"]]


def test_pages_lose_and_repeat_nothing_however_much_is_hidden(api, monkeypatch):
    monkeypatch.setattr(reading, "_SCAN", 150)
    mine, other = api.repository(), api.repository()
    places = [mine] * 101 + [other] * 400 + [mine] * 3
    write(api, lambda sql: [emit(sql, "push", {"n": n}, repository=at) for n, at in enumerate(places)])
    token, cursor, pages = api.token(repos=[mine]), "0", []
    while (got := page(api, token, since=cursor))["events"]:
        pages.append([each["payload"]["n"] for each in got["events"]])
        cursor = got["cursor"]
    assert len(pages[0]) == 100
    assert [n for each in pages for n in each] == [*range(101), 501, 502, 503]


def test_a_page_is_bounded_in_bytes(api):
    repo = api.repository()
    write(api, lambda sql: [emit(sql, "push", {"x": "x" * 10**6}, repository=repo) for _ in range(6)])
    first = page(api)
    assert [len(each["events"]) for each in (first, page(api, since=first["cursor"]))] == [5, 1]


def test_who_sees_what(api):
    org = api.organization()
    private, public = api.repository(org), api.repository(org, "open", private=False)
    member, stranger = api.member(org, "member"), api.token(holder="stranger")
    named, plain, boss = (api.token(holder=f"member/{label}") for label in ("named", "plain", "boss"))
    api.made(f"/repos/{public}/orchestrators", {"agent": "member/boss"})
    api.made(f"/repos/{private}/events", {"event": "push", "payload": {"n": "private"}})
    api.made(f"/repos/{public}/events", {"event": "push", "payload": {"n": "public"}})
    api.made(f"/repos/{public}/mentions", {"agent": "Member/named", "message": "mention"})
    write(api, lambda sql: emit(sql, "runner", {"n": "org"}, owner=org))
    for token in (None, member, named, boss):
        assert seen(api, token) == ["private", "public", "mention", "org"]
    assert seen(api, plain) == ["private", "public", "org"]
    assert seen(api, stranger) == ["public"]
    assert seen(api, limited := api.token(repos=[private])) == ["private"]
    assert api.get("/events", params={"repos": private}, token=stranger).status_code == 404
    assert api.get("/events", params={"repos": public}, token=limited).status_code == 403


def test_a_mention_of_a_suspended_agent_is_lost(api):
    repo = api.repository()
    api.token(holder="owner/idle")
    write(
        api, lambda sql: sql.execute("UPDATE platform_accounts SET suspended_at = 'x' WHERE kind = 'agent'")
    )
    assert api.made(f"/repos/{repo}/mentions", {"agent": "owner/idle", "message": "m"}) == {"cursor": None}
    assert seen(api) == []


def test_the_feed_is_in_the_journal_but_cannot_be_written_through_it(api):
    made = api.made(f"/repos/{api.repository()}/events", {"event": "push", "payload": {"n": "real"}})
    write(api, lambda sql: insert_events(sql, [Event(type="PLATFORM_PUSH", payload={"n": 1}, actor_id="x")]))
    query = f"SELECT type FROM events WHERE sequence = {made['cursor']}"
    assert api.read(lambda sql: sql.execute(query).fetchall()) == [("PLATFORM_PUSH",)]
    assert seen(api) == ["real"]


def test_what_may_not_be_published_changes_nothing(api):
    repo = api.repository()
    member, before, deep = api.member(repo.split("/")[0], "member"), api.everything(), {}
    for _ in range(70):
        deep = {"in": deep}
    for path, body, token, status in [
        ("events", {"event": "push", "payload": {}}, member, 403),
        ("events", {"event": "session", "payload": {}}, None, 422),
        ("events", {"event": "push", "payload": deep}, None, 422),
        ("mentions", {"agent": "member", "message": ""}, None, 404),
    ]:
        assert api.post(f"/repos/{repo}/{path}", json=body, token=token).status_code == status
    assert api.everything() == before
