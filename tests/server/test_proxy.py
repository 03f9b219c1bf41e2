"""The nginx configuration of docs/deploy.md, run on loopback."""

import os
import shutil
import socket
import ssl
import subprocess
import sys

import httpx
import pytest

from sessionwire_server import Settings, create_app
from sessionwire_server.access.sign_in import SIGN_IN
from tests.conformance.command_line import free_port
from tests.manual import blocks
from tests.server.client import Client
from tests.server.running import TIMEOUT, environment, run_app, wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
NAME = "agent.example.com"

pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")


def configuration(folder, port, upstream):
    [site] = blocks("deploy.md", "nginx")
    ours = {"listen 443": f"listen 127.0.0.1:{port}", ":4319": f":{upstream}", "/etc/ssl/sessionwire": folder}
    for theirs, replacement in ours.items():
        assert theirs in site
        site = site.replace(theirs, str(replacement))
    scratch = "".join(
        f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    return f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    names = f"-addext subjectAltName=DNS:{NAME},IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    (folder / "root").mkdir()
    settings = Settings(root=folder / "root", store=folder / "j.db", token="sesame", allow_host=[NAME])
    with run_app(create_app(settings), settings) as server:
        (folder / "nginx.conf").write_text(configuration(folder, port, server.port))
        with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_until(lambda: nginx.poll() is not None or is_listening(port))
                yield port, folder / "cert.pem"
            finally:
                nginx.kill()


def test_the_suite_passes_through_it(proxy, tmp_path):
    port, certificate = proxy
    command = [sys.executable, "-m", "sessionwire", "check", f"wss://127.0.0.1:{port}/", "--ca", certificate]
    command += ["--header", "Authorization: Bearer ${env:TOKEN}", "--plans", "0", "--seed", "1"]
    command += ["--rule", "core.run.answers"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment(TOKEN="sesame"), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 passed, 0 failed" in done.stdout


def test_a_browser_signs_in_under_the_public_name(proxy):
    port, certificate = proxy
    trust, origin = ssl.create_default_context(cafile=certificate), f"https://{NAME}:{port}"
    options = {
        "base_url": f"https://127.0.0.1:{port}",
        "verify": trust,
        "trust_env": False,
        "timeout": TIMEOUT,
    }
    with httpx.Client(headers={"host": f"{NAME}:{port}", "origin": origin}, **options) as browser:
        assert browser.get("/").status_code == 401
        cookie = browser.post(SIGN_IN, headers={"authorization": "Bearer sesame"}).headers["set-cookie"]
        assert "secure" in cookie.lower()
        upload = {"files": {"file": bytes(2_000_000)}, "headers": {"authorization": "Bearer sesame"}}
        assert browser.post("/upload?session=s", **upload).status_code == 200  # nginx's own limit is 1 MB
        assert browser.get("/health", headers={"host": "other.test"}).status_code == 200
        assert browser.get("/", headers={"host": "other.test"}).status_code == 403
    signed = {"origin": origin, "additional_headers": {"cookie": cookie.partition(";")[0]}}
    with socket.create_connection(("127.0.0.1", port)) as line:
        client = Client(f"wss://{NAME}:{port}/", sock=line, ssl=trust, **signed)
        client.attach()
        client.turn("hello")
        assert client.said == ["hello"]
        client.close()
