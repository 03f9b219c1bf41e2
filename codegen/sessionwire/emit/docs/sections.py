"""The parts of a page that the template asks for, as Markdown."""

import json
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from sessionwire.emit.docs import access, markdown, phrases, rules, shapes
from sessionwire.emit.docs.markdown import blocks, code, sentences, series, table, value
from sessionwire.emit.docs.site import KINDS, Key, Page, mark
from sessionwire.spec.behaviour import Link, Parameter, Rule
from sessionwire.spec.examples import Examples, NoExampleError
from sessionwire.spec.model import Body, CloseCode, Contract, Message, NamedType, Security, Stream, Webhook
from sessionwire.spec.shapes import Ref, Scalar, Shape

_EFFECTS = {
    None: "",
    "spends": "**Spends:** it can cost money.",
    "disrupts": "**Disrupts:** it can restart or delete something.",
}
_MEDIA = {"json": "JSON", "text": "text", "bytes": "raw bytes", "multipart": "a multipart form"}
_FRAMING = {
    "newline": "each on a line of its own",
    "length_prefix": "each after its length in four bytes, big-endian",
}


def _is_plain_error(status: int, body: Body) -> bool:
    """Whether a row of a table can say all of it."""
    return status >= 400 and isinstance(body.shape, Ref) and body.media == "json" and len(body.shapes) == 1


class Sections:
    def __init__(self, page: Page, examples: Examples, rules_about: dict[Key, list[str]]) -> None:
        self.page = page
        self.spec = page.site.spec
        self._examples = examples
        self._rules_about = rules_about

    def capabilities(self) -> str:
        rows = [
            [
                f"[{code(name)}]({self.page.site.files[name]})",
                "yes" if item.required else "no",
                self.page.prose(item.description),
            ]
            for name, item in self.spec.capabilities.items()
        ]
        return table(("Capability", "Required", "Description"), rows)

    def transport(self) -> str:
        transport = self.spec.transport
        on_websocket = transport.kind == "websocket"
        framing = "each in a message of its own" if on_websocket else _FRAMING[transport.framing]
        also = series(transport.also)
        rows = [
            ("Transport", f"WebSocket at {code(transport.path)}" if on_websocket else transport.kind),
            ("Subprotocol", transport.subprotocol and code(transport.subprotocol)),
            ("Frames", f"{transport.encoding.upper()}, {framing}"),
            ("Also on", also and f"A {also} socket, with frames {_FRAMING[transport.framing]}"),
            ("Envelope", transport.envelope and "JSON-RPC 2.0"),
            ("Told apart by", code(transport.discriminator)),
            ("Largest frame", transport.max_frame_bytes and f"{transport.max_frame_bytes:,} bytes"),
            ("Discovery", self.spec.discovery and code(f"GET {self.spec.discovery}")),
        ]
        return table(("Setting", "Value"), ((name, str(setting)) for name, setting in rows if setting))

    def connection(self) -> str:
        page, behaviour = self.page, self.spec.behaviour
        connection = behaviour.connection
        states = connection.states.values()
        allowed = [
            [
                code(state.name),
                "any command" if state.commands is None else phrases.messages(page, "client", state.commands),
                "any event" if state.events is None else phrases.messages(page, "server", state.events),
                page.link("rule", state.timeout.rule) if state.timeout else "",
            ]
            for state in states
        ]
        refusals = [
            sentences(
                "-", rules.refused(page, item), f"({page.link('rule', item.rule)})" if item.rule else ""
            )
            for item in connection.refusals
        ]
        return blocks(
            f"A connection starts in the state {code(connection.start)}.",
            table(("State", "The client may send", "The server may send", "Time limit"), allowed),
            rules.transitions(page, states) if any(s.transitions or s.description for s in states) else "",
            "What a wrong frame gets. Of the answers that are demanded, the first that fits applies."
            if refusals
            else "",
            "\n".join(refusals),
            sentences(self._unprovoked_closes(), self._waiting()),
        )

    def _unprovoked_closes(self) -> str:
        codes = [close.code for close in self.spec.close_codes.values() if close.anytime]
        options = [self.page.link("close", each) for each in sorted(codes)]
        options += ["any code that is not listed"] if self.spec.behaviour.connection.other_closes else []
        return f"The server may close at any time with {series(options)}." if options else ""

    def _waiting(self) -> str:
        patience, barrier = self.spec.behaviour.patience, self.spec.behaviour.connection.barrier
        return sentences(
            f"Where a rule names no deadline, it is {phrases.duration(patience)}." if patience else "",
            f"The reply to {self.page.link('command', barrier)} shows that nothing else is on its way."
            if barrier
            else "",
        )

    def message(self, message: Message) -> str:
        page = self.page
        replies = [
            f"Answered by {phrases.frames(page, reply.by)}."
            for reply in self.spec.behaviour.replies
            if reply.to.sender == message.sender and message.name in reply.to.names and not reply.to.where
        ]
        unpack = message.unpack and f"Each frame in {code(message.unpack)} counts as if it had arrived alone."
        result = message.result
        return blocks(
            page.paragraphs(message.description),
            sentences(_EFFECTS[message.effect], unpack or "", *replies),
            self._shape(message.shape),
            blocks("**Result.**", page.paragraphs(result.description), self._shape(result)) if result else "",
            self._mentions(KINDS[message.sender], message.name),
        )

    def named_type(self, item: NamedType) -> str:
        description = self.page.paragraphs(item.description or item.shape.description)
        return blocks(description, self._shape(item.shape), self._mentions("type", item.name))

    def contract(self, contract: Contract) -> str:
        in_path = [param for param in contract.params if f"{{{param.name}}}" in contract.path]
        responses = sorted(contract.responses.items())
        errors = {
            status: body for status, body in responses if contract.traits and _is_plain_error(status, body)
        }
        rows = [
            [str(status), shapes.type_of(self.page, body.shape), self.page.prose(body.description)]
            for status, body in errors.items()
            if body.shape
        ]
        return blocks(
            code(f"{contract.method} {contract.path}"),
            self.page.paragraphs(contract.description),
            sentences(access.needed(self.page, contract), _EFFECTS[contract.effect]),
            shapes.fields(self.page, in_path, "Path parameter"),
            shapes.fields(self.page, (p for p in contract.params if p not in in_path), "Query parameter"),
            shapes.fields(self.page, contract.headers, "Request header"),
            self._request_line(contract) if contract.params else "",
            self._body("Request", contract.body) if contract.body else "",
            *(self._body(f"Status {status}", body) for status, body in responses if status not in errors),
            table(("Error", "Body", "Meaning"), rows),
            self._mentions("contract", contract.name),
        )

    def security(self, security: Security) -> str:
        return access.scheme(self.page, security)

    def webhook(self, webhook: Webhook) -> str:
        form = webhook.form_field
        return blocks(
            self.page.paragraphs(webhook.description),
            sentences(
                "The server sends it as a `POST`.",
                f"It may be a URL-encoded form, with the JSON in the field {code(form)}." if form else "",
            ),
            shapes.fields(self.page, webhook.headers, "Header"),
            self._body("Body", webhook.body),
        )

    def _request_line(self, contract: Contract) -> str:
        path, query = contract.path, {}
        for param in contract.params:
            try:
                example = self._examples.of(param.shape)
            except NoExampleError:
                return ""
            items = example if isinstance(example, list) else [example]
            written = [item if isinstance(item, str) else json.dumps(item) for item in items]
            if f"{{{param.name}}}" in contract.path:
                path = path.replace(f"{{{param.name}}}", quote(",".join(written), "", errors="replace"))
            elif param.required:
                query[param.name] = written
        target = f"{path}?{urlencode(query, doseq=True, errors='replace')}" if query else path
        return f"For example: {code(f'{contract.method} {target}')}"

    def _body(self, title: str, body: Body) -> str:
        if body.stream is None:
            return self._content(title, body)
        if body.shape is None:
            about = self.page.prose(body.description)
            return blocks(
                self._stream(title, body.stream), about, shapes.fields(self.page, body.headers, "Header")
            )
        stream = self._stream(f"{title}, with `Accept: text/event-stream`", body.stream)
        return blocks(self._content(title, body), stream)

    def _stream(self, title: str, stream: Stream) -> str:
        lines = {"id": stream.id, "event": stream.event}
        repeats = [f"Its {code(line)} is the field {code(name)}." for line, name in lines.items() if name]
        head = sentences(f"**{title}:** server-sent events. The data of each is JSON.", *repeats)
        return blocks(
            head, self.page.prose(stream.shape.description), shapes.definition(self.page, stream.shape)
        )

    def _content(self, title: str, body: Body) -> str:
        page, shape = self.page, body.shape
        head = sentences(f"**{title}:**", f"{_MEDIA[body.media]}." if shape else "no body.")
        head = sentences(head, page.prose(body.description))
        headers = shapes.fields(page, body.headers, "Header")
        if shape is None or (isinstance(shape, Scalar) and body.media != "json" and not shape.keywords):
            return blocks(head, headers)
        if isinstance(shape, Ref) or body.media in ("text", "bytes"):
            example = self._example(shape) if body.media == "json" else ""
            return blocks(sentences(head, shapes.definition(page, shape)), example, headers)
        return blocks(
            head, self._shape(shape) if body.media == "json" else shapes.definition(page, shape), headers
        )

    def close_codes(self, closes: Iterable[CloseCode]) -> str:
        rows = [
            [
                f"{mark('close', close.code)}{close.code}",
                code(close.name),
                "yes" if close.retry else "no",
                sentences(self.page.prose(close.description), self._mentions("close", str(close.code))),
            ]
            for close in sorted(closes, key=lambda close: close.code)
        ]
        return table(("Code", "Name", "Reconnect", "Meaning"), rows)

    def rule(self, rule: Rule) -> str:
        return blocks(
            f"**{rule.level}**, binding the {rule.binds}: {self.page.prose(rule.text)}",
            rules.definition(self.page, rule),
            rules.needs(self.page, rule),
        )

    def parameters(self, parameters: Iterable[Parameter]) -> str:
        rows = [
            [
                mark("parameter", item.name) + code(item.name),
                shapes.type_of(self.page, item.shape),
                "secret" if item.secret else "none" if item.default is None else value(item.default),
                self.page.prose(item.description),
            ]
            for item in parameters
        ]
        return table(("Parameter", "Type", "Default", "Description"), rows)

    def links(self, links: Iterable[Link]) -> str:
        rows = []
        for link in links:
            kind = "command" if link.owner in self.spec.commands else "contract"
            sources = [*map(phrases.template, link.choices)]
            sources += [f"one of {phrases.template(link.one_of)}"] if link.one_of else []
            owner = "any" if link.owner == "*" else self.page.link(kind, link.owner)
            if link.owner not in ("*", *self.spec.commands, *self.spec.contracts):
                owner = f"each {code(link.owner)} contract"
            rows.append([owner, code(".".join(link.path)), series(sources) or "left out"])
        return table(("Command or contract", "Field", "Value"), rows)

    def _shape(self, shape: Shape) -> str:
        return blocks(shapes.definition(self.page, shape), self._example(shape))

    def _example(self, shape: Shape) -> str:
        try:
            return markdown.example(self._examples.of(shape))
        except NoExampleError:
            return "No example could be made up. One can be given under `examples` in the spec."

    def _mentions(self, kind: str, name: str) -> str:
        users = [self.page.link(*user) for user in self.page.site.users.get((kind, name), ())]
        rule_ids = self._rules_about.get((kind, name), ())
        return sentences(
            f"Used in {series(users, 'and')}." if users else "",
            f"Rules: {self.page.links('rule', rule_ids, 'and')}." if rule_ids else "",
        )
