"""Where a delivery may go, and what a receiver can do to it. No name is really looked up."""

import asyncio
import shutil
import socket
import ssl
import subprocess
from ipaddress import ip_address

import httpcore
import pytest
from pydantic import ValidationError

from sessionwire_server import Settings
from sessionwire_server.platform.hooks import sender
from sessionwire_server.platform.hooks.destinations import fault_of, permitted
from sessionwire_server.platform.hooks.sender import MAX_RESPONSE, Sender
from tests.platform.hooks.receiving import receiving, silence

LOOPBACK = ["127.0.0.1/32"]
NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.0.1 169.254.0.1
    100.64.0.1 192.0.0.200 192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1
    fec0::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:7f00:1:: 2001::1 2001:db8::1
""".split()  # noqa: SIM905


class FakeNetwork(httpcore.AsyncNetworkBackend):
    def __init__(self, down=()):
        self.tried, self.down = [], down

    async def connect_tcp(self, host, port, *_):
        self.tried.append(host)
        if host in self.down:
            raise httpcore.ConnectError
        return httpcore.AsyncMockStream([b"HTTP/1.1 204 X\r\n\r\n"])


def resolver(*answers):
    """Each answer is given once."""
    left = iter(answers)

    async def resolve(host):
        return next(left)

    return resolve


def post(url, allowed=LOOPBACK, timeout=20, resolve=None, **fakes):
    return asyncio.run(Sender(allowed, timeout, resolve or resolver(), **fakes).post(url, {}, b"{}"))


def test_only_public_addresses_are_permitted_by_default():
    assert [each for each in NOT_PUBLIC if permitted(ip_address(each), [])] == []
    public = ["172.32.0.0", "100.128.0.0", "2a00::", "::ffff:172.32.0.0", "64:ff9b::172.32.0.0"]
    assert [each for each in public if not permitted(ip_address(each), [])] == []


def test_an_allowance_covers_its_network_alone():
    allowed = [each for each in NOT_PUBLIC if permitted(ip_address(each), ["10.0.0.0/24", "::1/128"])]
    assert allowed == ["10.0.0.1", "::1", "::ffff:10.0.0.1"]


@pytest.mark.parametrize("host", "127.0.0.1 LocalHost. a.localhost 127.1 2130706433 0x7f.1 [::1] 0".split())  # noqa: SIM905
def test_every_spelling_of_loopback_is_refused_at_once(host):
    assert "--allow-webhook" in fault_of(f"http://{host}/", [])


@pytest.mark.parametrize(
    "url",
    [
        *("file:///x", "http:///x", "http://a:b@x.invalid", "http://x.invalid:0", "http://x.invalid:99999"),
        *("http://x.invalid/\r\nx: y", "http://[::1", "http://x.invalid/\ud800", "http://a%00b/"),
    ],
)
def test_a_url_that_cannot_be_posted_to_is_refused(url):
    assert fault_of(url, LOOPBACK)


def test_an_allowance_must_be_a_network():
    with pytest.raises(ValidationError, match=r"like 127\.0\.0\.1"):
        Settings(allow_webhook="localhost")


def test_a_name_is_judged_anew_at_each_attempt_and_only_the_judged_address_is_connected_to():
    network = FakeNetwork(down=["192.0.2.1"])
    resolve = resolver(["127.0.0.1", "192.0.2.1", "192.0.2.2"], ["127.0.0.1"])
    first, second = (post("http://a.invalid/", ["192.0.2.0/24"], 20, resolve, network=network) for _ in "12")
    assert (first.status_code, first.error) == (204, None)
    assert "--allow-webhook" in second.error
    assert network.tried == ["192.0.2.1", "192.0.2.2"]


def test_a_name_for_loopback_reaches_the_receiver_only_when_allowed():
    with receiving() as receiver:
        url = f"http://a.invalid:{receiver.server_port}/in?x=1"
        assert "--allow-webhook" in post(url, [], resolve=resolver(["127.0.0.1"])).error
        assert "--allow-webhook" in post(receiver.url, []).error
        assert receiver.requests.empty()
        assert post(url, resolve=resolver(["127.0.0.1"])).body == "thanks"
        got = receiver.next()
        assert (got.path, got.headers["host"]) == ("/in?x=1", f"a.invalid:{receiver.server_port}")


def test_a_name_that_cannot_be_looked_up_is_a_failed_attempt():
    async def resolve(host):
        raise socket.gaierror("no such name")

    assert post("http://a.invalid/", resolve=resolve).error == "cannot look up a.invalid: no such name"


def test_neither_a_redirect_nor_a_proxy_is_used(monkeypatch):
    def redirect(handler):
        handler.wfile.write(f"HTTP/1.1 307 X\r\nlocation: {other.url}\r\n\r\n".encode())

    with receiving() as other, receiving(redirect) as receiver:
        for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert post(receiver.url).error == "the receiver answered 307, and redirects are not followed"
        assert other.requests.empty()


def test_a_response_without_end_is_cut_short():
    def flood(handler):
        handler.wfile.write(b"HTTP/1.1 200 X\r\nsmall: 1\r\nlarge: %b\r\n\r\n" % (b"x" * 30_000))
        while True:
            handler.wfile.write(b"y" * 4096)

    with receiving(flood) as receiver:
        outcome = post(receiver.url)
    assert (outcome.error, outcome.truncated, outcome.headers) == (None, True, {"small": "1"})
    assert outcome.body == "y" * MAX_RESPONSE


def test_silence_and_nonsense_are_failed_attempts():
    with receiving(silence) as silent, receiving(lambda h: h.wfile.write(b"\xff\0\r\n\r\n")) as broken:
        assert post(silent.url, timeout=0.1).error == "no answer within 0.1 seconds"
        assert "illegal" in post(broken.url).error


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_certificate_must_be_trusted_and_for_the_name_in_the_url(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=a.invalid -addext"
    subprocess.run([*command.split(), "subjectAltName=DNS:a.invalid"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    def error(name):
        return post(f"https://{name}:{receiver.server_port}/", resolve=resolver(["127.0.0.1"])).error

    with receiving(tls=tls) as receiver:
        assert "CERTIFICATE_VERIFY_FAILED" in error("a.invalid")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        monkeypatch.setattr(sender, "_trusted", sender._trusted.__wrapped__)
        assert error("a.invalid") is None
        assert "mismatch" in error("b.invalid")
