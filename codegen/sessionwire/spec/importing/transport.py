"""A spec's `transport`, from the servers and channels of an AsyncAPI document."""

import re

from sessionwire.spec.importing.draft import Draft
from sessionwire.spec.importing.objects import Object

_KINDS = {"ws": "websocket", "wss": "websocket", "tcp": "tcp", "unix": "unix", "stdio": "stdio"}


def read_transport(root: Object, draft: Draft) -> None:
    if stated := root.object("x-sessionwire-transport").keys:
        draft.transport = {key: target.node.plain() for key, target in stated.items()}
        return
    servers = list(root.object("servers").objects().values())
    server = next((one for one in servers if one.text("protocol").lower() in _KINDS), None)
    if servers and server is None:
        note = f"a spec has no transport for `{servers[0].text('protocol')}`; a WebSocket is assumed"
        draft.notes.add(servers[0].target.node.at, "transport-assumed", note)
    draft.transport["kind"] = _KINDS[server.text("protocol").lower()] if server else "websocket"
    if "cbor" in root.text("defaultContentType"):
        draft.transport["encoding"] = "cbor"
    channels = root.object("channels").objects()
    is_2 = root.text("asyncapi").startswith("2")
    addresses = list(dict.fromkeys(name if is_2 else one.text("address") for name, one in channels.items()))
    if len(addresses) > 1:
        note = f"a spec has one connection, so the messages of all {len(addresses)} channels share it"
        draft.notes.add(root.keys["channels"].node.at, "channels-merged", note)
    if draft.transport["kind"] == "websocket":
        draft.transport["path"] = _path(server, addresses[0] if len(addresses) == 1 else "")
    for channel in channels.values():
        _read_channel(channel, draft)


def _path(server: Object | None, address: str) -> str:
    base = server.text("pathname") or re.sub(r"^(\w+://)?[^/]*", "", server.text("url")) if server else ""
    parts = (part.strip("/") for part in (base, address))
    return re.sub(r"\s", "%20", "/" + "/".join(filter(None, parts)))


def _read_channel(channel: Object, draft: Draft) -> None:
    headers = channel.object("bindings").object("ws").object("headers").object("properties")
    for name, header in headers.objects().items():
        if name.lower() == "sec-websocket-protocol" and draft.transport["kind"] == "websocket":
            listed = header.data("enum") if "enum" in header.keys else None
            if offered := header.text("const") or (isinstance(listed, list) and listed and str(listed[0])):
                draft.transport["subprotocol"] = offered
    for key, what in (
        ("parameters", "a channel's `parameters`"),
        ("bindings", "`bindings`, but for a subprotocol,"),
    ):
        if key in channel.keys:
            draft.notes.add(channel.keys[key].node.at, "left-out", f"{what} have no place in a spec")
