"""Changes to what is on the wire: the transport, messages, contracts and close codes."""

from collections.abc import Hashable, Iterator
from dataclasses import fields, replace

from sessionwire.spec.diff.access import access_changes, scheme_changes
from sessionwire.spec.diff.changes import BOTH, SAFE, Change, paired
from sessionwire.spec.diff.inclusion import Gap, Inclusion
from sessionwire.spec.model import Body, Contract, Message, Spec, Stream, Webhook
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Record, Shape
from sessionwire.spec.terms import SIDES, Side, other

_NOUN = {"client": "command", "server": "event"}


def _request(contract: Contract) -> Body:
    return replace(contract.body or Body(shape=None), headers=contract.request_headers)


class Wire:
    def __init__(self, old: Spec, new: Spec) -> None:
        self._old, self._new = old, new
        self._forward, self._backward = Inclusion(old, new), Inclusion(new, old)
        self._shape_changes: dict[Hashable, tuple[int, Change]] = {}

    def changes(self) -> list[Change]:
        found = [*self._transport(), *self._names(), *self._close_codes()]
        for side in SIDES:
            for name, was, now in paired(self._old.messages(side), self._new.messages(side)):
                found += self._message(name, side, was, now)
        for name, before, after in paired(self._old.contracts, self._new.contracts):
            found += self._contract(name, before, after)
        for name, earlier, later in paired(self._old.webhooks, self._new.webhooks):
            found += self._webhook(name, earlier, later)
        found += scheme_changes(self._old, self._new)
        return [*found, *(change for _, change in self._shape_changes.values())]

    def _transport(self) -> Iterator[Change]:
        old, new = self._old.transport, self._new.transport
        for kind in set(old.also) - set(new.also):
            yield Change(("client",), Location(), "transport-changed", f"`{kind}` is no longer offered")
        for kind in set(new.also) - set(old.also):
            yield Change(SAFE, Location(), "transport-changed", f"`{kind}` is now offered too")
        has_streams = all(one.kinds != ("websocket",) for one in (old, new))
        for item in fields(old):
            was, now = getattr(old, item.name), getattr(new, item.name)
            if was != now and item.name != "also" and (has_streams or item.name != "framing"):
                breaks = BOTH
                if item.name == "max_frame_bytes":
                    breaks = ("client",) if was is None or (now is not None and now < was) else ("server",)
                message = f"the transport's `{item.name}` was {was or 'not set'}, and is {now or 'not set'}"
                yield Change(breaks, Location(), "transport-changed", message)

    def _names(self) -> Iterator[Change]:
        for name in self._old.types.keys() - self._new.types.keys():
            message = f"the type `{name}` is gone; generated code that names it will need changing"
            yield Change(SAFE, self._old.types[name].at, "type-removed", message)
        for name, was, now in paired(self._old.capabilities, self._new.capabilities):
            if now and not self._new.parent and now.required != bool(was and was.required):
                message = f"the capability `{name}` is {'now' if now.required else 'no longer'} required"
                yield Change(
                    ("server",) if now.required else ("client",), now.at, "capability-changed", message
                )

    def _close_codes(self) -> Iterator[Change]:
        for code, was, now in paired(self._old.close_codes, self._new.close_codes):
            if was and not now:
                yield Change(BOTH, was.at, "close-code-removed", f"close code {code} (`{was.name}`) is gone")
            elif now and not was:
                yield Change(SAFE, now.at, "close-code-added", f"close code {code} (`{now.name}`) is new")
            elif was and now:
                if was.retry != now.retry:
                    message = f"a client should {'now' if now.retry else 'no longer'} reconnect after {code}"
                    yield Change(("client",), now.at, "close-code-changed", message)
                if was.anytime != now.anytime:
                    message = (
                        f"a server may {'now' if now.anytime else 'no longer'} close with {code} unprovoked"
                    )
                    yield Change(
                        ("client",) if now.anytime else ("server",), now.at, "close-code-changed", message
                    )
                if was.name != now.name:
                    message = f"close code {code} is now called `{now.name}`; generated code changes with it"
                    yield Change(SAFE, now.at, "close-code-renamed", message)

    def _message(self, name: str, side: Side, was: Message | None, now: Message | None) -> Iterator[Change]:
        noun = _NOUN[side]
        if was and not now:
            breaks: tuple[Side, ...] = BOTH if side == "server" else (side,)
            yield Change(breaks, was.at, f"{noun}-removed", f"the {noun} `{name}` is gone")
        elif now and not was:
            yield Change(SAFE, now.at, f"{noun}-added", f"the {noun} `{name}` is new")
        elif was and now:
            self._shapes(name, side, was.shape, now.shape)
            if was.result and now.result:
                self._shapes(f"{name} (result)", other(side), was.result, now.result)
            if was.unpack != now.unpack:
                yield Change(BOTH, now.at, "unpack-changed", f"`{name}` carries other frames in another way")
            if now.effect and was.effect != now.effect:
                yield Change(("client",), now.at, "effect-added", f"`{name}` now {now.effect}")

    def _contract(self, name: str, was: Contract | None, now: Contract | None) -> Iterator[Change]:
        if was and not now:
            yield Change(("client",), was.at, "contract-removed", f"the contract `{name}` is gone")
        elif now and not was:
            yield Change(SAFE, now.at, "contract-added", f"the contract `{name}` is new")
        elif was and now:
            if (was.method, was.path) != (now.method, now.path):
                yield Change(BOTH, now.at, "route-changed", f"`{name}` has moved to {now.method} {now.path}")
            self._shapes(
                name, "client", Record(fields=was.params, at=was.at), Record(fields=now.params, at=now.at)
            )
            yield from access_changes(was, now)
            yield from self._body(f"{name} (body)", "client", _request(was), _request(now), now.at)
            for status, before, after in paired(was.responses, now.responses):
                if before and after:
                    yield from self._body(f"{name} ({status})", "server", before, after, now.at)
                    yield from self._stream(f"{name} ({status} stream)", before.stream, after.stream, now.at)
                elif after:
                    yield Change(("client",), now.at, "status-added", f"`{name}` may now answer {status}")
                else:
                    yield Change(
                        ("server",), now.at, "status-removed", f"`{name}` may no longer answer {status}"
                    )

    def _stream(self, name: str, was: Stream | None, now: Stream | None, at: Location) -> Iterator[Change]:
        if was and now:
            self._shapes(name, "server", was.shape, now.shape)
            if (was.id, was.event) != (now.id, now.event):
                yield Change(BOTH, at, "stream-changed", f"`{name}` has other `id` or `event` lines")
        elif was:
            yield Change(("client",), at, "stream-removed", f"`{name}` is gone")
        elif now:
            yield Change(SAFE, at, "stream-added", f"`{name}` is new")

    def _webhook(self, name: str, was: Webhook | None, now: Webhook | None) -> Iterator[Change]:
        """Its receiver counts as a client."""
        if was and not now:
            yield Change(BOTH, was.at, "webhook-removed", f"the webhook `{name}` is gone")
        elif now and not was:
            yield Change(SAFE, now.at, "webhook-added", f"the webhook `{name}` is new")
        elif was and now:
            before, after = (replace(one.body, headers=one.headers) for one in (was, now))
            yield from self._body(f"{name} (webhook)", "server", before, after, now.at)
            if was.form_field != now.form_field:
                breaks: tuple[Side, ...] = BOTH if was.form_field else ("client",)
                yield Change(breaks, now.at, "body-changed", f"`{name}` is sent as a form in another way")

    def _body(
        self, name: str, sender: Side, was: Body | None, now: Body | None, at: Location
    ) -> Iterator[Change]:
        was, now = was or Body(shape=None), now or Body(shape=None)
        self._shapes(
            f"{name} headers", sender, Record(fields=was.headers, at=at), Record(fields=now.headers, at=at)
        )
        if was.shape and now.shape and was.media == now.media:
            self._shapes(name, sender, was.shape, now.shape)
        elif was.shape or now.shape:
            yield Change(BOTH, at, "body-changed", f"`{name}` is another kind of body")

    def _shapes(self, name: str, sender: Side, was: Shape, now: Shape) -> None:
        """What the old sender may send must suit the new reader, and the new sender the old reader."""
        for gap in self._forward.gaps(was, now):
            if gap.kind == "undeclared":
                self._add(name, gap, ("client",), gap.places[0], "field-removed", "is no longer declared")
            else:
                self._add(name, gap, (sender,), gap.places[1], "shape-narrowed", f"{gap.kind} now {gap.what}")
        for gap in self._backward.gaps(now, was):
            if gap.kind == "undeclared":
                self._add(name, gap, SAFE, gap.places[0], "field-added", "is a new optional field")
            else:
                freedom = "need no longer" if gap.kind == "must" else "may now"
                self._add(
                    name, gap, (other(sender),), gap.places[0], "shape-widened", f"{freedom} {gap.what}"
                )

    def _add(self, name: str, gap: Gap, breaks: tuple[Side, ...], at: Location, code: str, says: str) -> None:
        """A change to a type that many messages use is told once, where it is nearest the surface."""
        says = says.replace("must not now", "may no longer")
        key = breaks, gap.places, code, says, gap.path.rpartition(".")[2] or name
        entry = len(gap.path), Change(breaks, at, code, f"`{name}{gap.path}` {says}")
        self._shape_changes[key] = min(entry, self._shape_changes.get(key, entry))
