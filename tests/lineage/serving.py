import io
import json

from sessionwire_server import Settings, create_app
from sessionwire_server.journal.transfer import export_events, import_events
from tests.postgres import store_in
from tests.server.running import run_app


def serve(folder, agent=None):
    (folder / "root").mkdir(parents=True, exist_ok=True)
    settings = Settings(root=folder / "root", store=store_in(folder), token=None, drain=0)
    return run_app(create_app(settings, agent=agent), settings)


def ask(client, name, /, **fields):
    """Send `journal.<name>` about the client's session, and return the answer."""
    sent = client.send(f"journal.{name}", **{"session_id": client.session_id, **fields})
    while True:
        for event in client.receive():
            if event.get("id") == sent:
                return event


def answer(client, text):
    client.turn(text)
    return client.all("message", role="assistant")[-1]


def exported(store):
    export_events(store, out := io.BytesIO())
    return [json.loads(line) for line in out.getvalue().splitlines()]


def import_lines(events, folder, **options):
    """Events, or lines as they are, into the store in `folder`."""
    folder.mkdir(exist_ok=True)
    lines = [event if isinstance(event, bytes) else json.dumps(event).encode() for event in events]
    (folder / "in.jsonl").write_bytes(b"\n".join(lines))
    return import_events(folder / "in.jsonl", store_in(folder), **options)
