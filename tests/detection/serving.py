"""Serving a fault or a variant: `python -m tests.detection.serving NAME FOLDER PORT`."""

import shlex
import socket
import sys
from pathlib import Path

import uvicorn

from sessionwire_server import Settings, create_app
from sessionwire_server.serving import MAX_FRAME_BYTES
from tests.detection.faults import FAULTS
from tests.detection.tap import Tap
from tests.detection.variants import VARIANTS

CHANGES = FAULTS | VARIANTS


def build(name, folder):
    """The application and its settings. A second call with the same folder is a restart."""
    change, root = CHANGES[name], folder / "root"
    restarted = root.exists()
    (root / "src").mkdir(parents=True, exist_ok=True)
    for file in ("README.md", "src/app.py", "src/util.py"):
        (root / file).touch()
    settings = Settings(
        root=root, store=folder / "journal.db", token=None, allow_webhook=["127.0.0.1"], webhook_retry=0.05
    )
    app = create_app(settings, agent=change.agent())
    return (Tap(app, change.hooks, restarted) if change.hooks else app), settings


def as_process(name, folder):
    """The `url` and `run` options with which the suite starts the server itself, and can restart it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    repository = Path(__file__).parents[2]
    command = [
        "env",
        f"PYTHONPATH={repository}",
        sys.executable,
        "-m",
        __name__,
        name,
        str(folder),
        str(port),
    ]
    return {"url": f"ws://127.0.0.1:{port}/", "run": shlex.join(command)}


if __name__ == "__main__":
    uvicorn.run(
        build(sys.argv[1], Path(sys.argv[2]))[0],
        host="127.0.0.1",
        port=int(sys.argv[3]),
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        log_level="warning",
        timeout_graceful_shutdown=3,
    )
