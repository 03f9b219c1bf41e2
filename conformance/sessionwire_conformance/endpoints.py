"""Works out which of a spec's endpoints a URL is, and where the server has the others."""

from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sessionwire.spec import Spec
from sessionwire_conformance.discovery import Discovered
from sessionwire_conformance.transport.channel import Unreachable
from sessionwire_conformance.transport.target import Target, normalise_url
from sessionwire_conformance.transport.websocket import is_loopback


@dataclass
class Located:
    """Endpoints go by the name of their capability, and the spec's own by None."""

    own: str | None = None
    """The one that the user's URL is."""
    targets: dict[str | None, Target] = field(default_factory=dict)
    absent: dict[str | None, str] = field(default_factory=dict)
    """Why each of the others cannot be checked."""
    broken: str | None = None
    """What is wrong, if the server names a WebSocket of its own that takes no connection."""


def part_at(spec: Spec, path: str) -> Spec | None:
    """The part whose WebSocket has this path, under any prefix."""
    sockets = (each for each in spec.endpoints if each.transport.kind == "websocket")
    fitting = [each for each in sockets if path.rstrip("/").endswith(each.transport.path.rstrip("/"))]
    best = max(fitting, key=lambda each: len(each.transport.path), default=spec)
    return best if best.endpoint else None


def first_guess(spec: Spec, url: str | None, chosen: Collection[str | None]) -> Spec:
    """The endpoint that a URL seems to be, before the server is asked. `chosen` are those to check."""
    sole = spec.parts.get(next(iter(chosen)) or "") if len(chosen) == 1 else None
    if not url:
        return sole if sole and sole.transport.kind == "stdio" else spec
    parts = urlsplit(normalise_url(url, spec.transport))
    if parts.scheme in ("ws", "wss"):
        return part_at(spec, parts.path) or spec
    if sole and parts.scheme in sole.transport.kinds:
        return sole
    fitting = [each for each in spec.endpoints if parts.scheme in each.transport.kinds]
    return fitting[0] if len(fitting) == 1 and None not in chosen else spec


async def locate(
    spec: Spec, guess: Spec, given: Target, found: Discovered, chosen: Collection[str | None], url: str | None
) -> Located:
    """`given` is at `url`, as the user typed it, and has been connected to."""
    own = guess.endpoint
    if found.found and own and found.endpoints.get(own, "").startswith("/"):
        base = urlsplit(found.http_base or "").path
        own = None if base == urlsplit(given.url or "").path.rstrip("/") else own  # A mount of that name.
    elif not found.found and given.kind == "websocket" and len(chosen) == 1 and None not in chosen:
        own = next(iter(chosen))
    located = Located(own)
    for part in spec.endpoints:
        name = part.endpoint
        if name == own:
            target = given if part is guess else given.beside(part.transport, url or "")
        elif name is None or name in chosen:
            try:
                target = given.beside(part.transport, _address(part, given, found))
            except Unreachable as reason:
                located.absent[name] = str(reason)
                continue
        else:
            continue
        try:
            if target is not given:
                await (await target.connect()).close(abruptly=False)
            located.targets[name] = target
        except Unreachable as error:
            located.absent[name] = f"cannot connect to {target}: {error}"
            if name in chosen and target.kind == "websocket" and (found.found or name == own):
                located.broken = located.absent[name]
    return located


def _address(part: Spec, given: Target, found: Discovered) -> str:
    """Never another host's: the user's headers go with it, and the user chose what is to be tested."""
    name = part.endpoint or next(iter(part.capabilities), "")
    if part.endpoint and found.found and name not in found.capabilities:
        raise Unreachable(f"the server does not offer `{name}`")
    address = found.endpoints.get(name, "")
    if address.startswith("unix:") and "unix" in part.transport.kinds:
        if given.kind != "unix" and not is_loopback(given.url or ""):
            raise Unreachable(f"`{name}` is on a unix socket, and the server is not on this machine")
        return address
    if given.kind != "websocket" or part.transport.kind != "websocket":
        raise Unreachable(f"neither the URL nor a discovery document leads to `{name}`")
    if address and not (address.startswith("/") and address.isascii() and address.isprintable()):
        raise Unreachable(f"the address that the server gives for `{name}` is no path on the same host")
    path = address or urlsplit(found.http_base or "").path + part.transport.path
    return urlsplit(given.url or "")._replace(path=path).geturl()
