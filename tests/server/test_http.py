import re
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from sessionwire_server.agents import ScriptedAgent

LIMIT = 25 * 1024 * 1024


def upload(server, session, name="notes.txt", content=b"hello", type="text/plain"):
    files = {"file": (name, content, type)}
    return httpx.post(f"{server.http}/upload", params={"session": session}, files=files, timeout=60)


def test_health_and_discovery(scripted):
    for path in ("/health", "/healthz"):
        assert httpx.get(scripted.http + path).json() == {"ok": True, "protocolVersion": 1}
    assert httpx.get(f"{scripted.http}/.well-known/sessionwire").json() == {
        "format": 1,
        "capabilities": ["core", "permissions", "journal", "review", "channel", "platform", "rpc"],
        "endpoints": {
            "core": "/",
            "permissions": "/",
            "journal": "/",
            "review": "/",
            "channel": "/",
            "rpc": "/rpc",
            "platform": "/api/v1",
        },
        "freeTurns": True,
        "parameters": {**ScriptedAgent.info.parameters, "hello_timeout": 5},
    }


def test_an_upload_comes_back_whole_and_works_once_in_its_own_session(gated, agent):
    client, other = gated.attach(), gated.attach()
    content = bytes(range(256)) * 9000
    stored = upload(gated, client.session_id, "my photo.png", content, "image/png").json()
    assert re.fullmatch(r"my_photo-\d{13}\.png", stored["id"])
    assert stored["url"] == f"/attachment/{client.session_id}/{stored['id']}"
    fetched = httpx.get(gated.http + stored["url"])
    assert fetched.content == Path(stored["path"]).read_bytes() == content
    assert fetched.headers["cache-control"] == "public, max-age=31536000, immutable"

    refs = [{"id": stored["id"]}, {"id": stored["id"]}, {"id": "../../journal.db"}]
    other.turn("not mine", attachments=refs)
    client.turn("", attachments=refs)
    client.turn("again", attachments=refs)
    shown = [{"name": "my_photo.png", "url": stored["url"], "isImage": True}]
    messages = other.all("message", role="user") + client.all("message", role="user")
    assert [message.get("attachments") for message in messages] == [None, shown, None]
    assert agent.steps[1].prompt.attachments[0].path == stored["path"]
    assert "my_photo.png" in [row["title"] for row in client.do("list_sessions")["sessions"]]


def test_a_dequeued_message_names_its_files(gated):
    client = gated.attach()
    stored = upload(gated, client.session_id).json()
    client.say("hold")
    client.say("look", attachments=[{"id": stored["id"]}])
    assert client.do("dequeue")["restored"] == [f"look\n[Attachment: {stored['path']}]"]


def test_names_cannot_choose_where_a_file_goes(scripted):
    folder = Path(f"{scripted.store}.files", "attachments")
    for name in ("../../evil.txt", "..", "C:\\x\\y.txt", "é" * 400 + ".txt", ".bashrc", "a/"):
        for session in ("s", "../..", "..", "\0"):
            stored = upload(scripted, session, name).json()
            assert Path(stored["path"]).resolve().parent.parent == folder.resolve()
            assert httpx.get(scripted.http + stored["url"]).content == b"hello"
    for path in (
        "s/%2e%2e%2f%2e%2e%2f%2e%2e%2fjournal.db",
        "%2e%2e/scratch",
        "s/",
        "s",
        "s/%00",
        "s/" + "a" * 999,
    ):
        missing = httpx.get(f"{scripted.http}/attachment/{path}")
        assert (missing.status_code, missing.text) == (404, "not found")


def test_uploads_are_never_served_as_active_content(scripted):
    for name, media in (("x.html", "text/html"), ("x.svg", "image/svg+xml"), ("x.js", "text/javascript")):
        stored = upload(scripted, "s", name, b"<script>1</script>", media).json()
        headers = httpx.get(scripted.http + stored["url"]).headers
        assert headers["content-type"] == "application/octet-stream"
        assert headers["content-disposition"].startswith("attachment")
        assert headers["x-content-type-options"] == "nosniff"
        assert "sandbox" in headers["content-security-policy"]


def test_uploads_that_are_refused(scripted):
    url = f"{scripted.http}/upload?session=s"
    multipart = {"content-type": "multipart/form-data; boundary=b"}
    for response, error in [
        (upload(scripted, ""), "missing ?session"),
        (httpx.post(url, json={}), "expected multipart/form-data"),
        (httpx.post(url, content=b"garbage", headers=multipart), "expected multipart/form-data"),
        (httpx.post(url, files={"other": b"x"}), "missing `file` field"),
    ]:
        assert (response.status_code, response.json()) == (400, {"error": error})
    assert httpx.options(url).status_code == 204
    assert (httpx.get(url).status_code, httpx.get(url).text) == (405, "expected POST")


def test_the_size_limits_are_exact(scripted):
    largest = upload(scripted, "s", "big.png", bytes(LIMIT), "image/png")
    assert (largest.status_code, largest.json()["isImage"]) == (200, False)

    def unmeasured():
        yield b'--b\r\ncontent-disposition: form-data; name="file"; filename="x"\r\n\r\n'
        yield from [bytes(1024 * 1024)] * 26

    headers = {"content-type": "multipart/form-data; boundary=b"}
    for response in (
        upload(scripted, "s", content=bytes(LIMIT + 1)),
        upload(scripted, "s", content=bytes(32 * 1024 * 1024)),
        httpx.post(f"{scripted.http}/upload?session=s", content=unmeasured(), headers=headers, timeout=60),
    ):
        assert (response.status_code, response.json()) == (413, {"error": "upload exceeds 26214400 bytes"})


def handshake_status(server, **options):
    with pytest.raises(InvalidStatus) as refused:
        server.connect(**options)
    return refused.value.response.status_code


def test_a_token_guards_everything_but_health(start_server):
    server = start_server("--token", "s3cret")
    assert httpx.get(f"{server.http}/healthz").status_code == 200
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "s3cret"}):
        assert handshake_status(server, additional_headers=headers) == 401
        assert handshake_status(server, path="health", additional_headers=headers) == 401
        for path in ("/.well-known/sessionwire", "/upload", "/attachment/a/b", "/image/x", "/other"):
            assert httpx.get(server.http + path, headers=headers).status_code == 401
    good = {"authorization": "Bearer s3cret"}
    assert httpx.get(f"{server.http}/.well-known/sessionwire", headers=good).status_code == 200
    server.connect(additional_headers=good).attach()
    assert "s3cret" not in server.log.read_text()


def test_foreign_origins_are_refused(scripted):
    for origin in ("https://example.com", "null", "http://127.0.0.1:1", "http://["):
        assert handshake_status(scripted, origin=origin) == 403
        assert httpx.post(f"{scripted.http}/upload", headers={"origin": origin}).status_code == 403
    rebound = {"origin": "http://example.com", "host": "example.com"}
    assert httpx.post(f"{scripted.http}/upload", headers=rebound).status_code == 403
    scripted.connect(origin=scripted.http).attach()
