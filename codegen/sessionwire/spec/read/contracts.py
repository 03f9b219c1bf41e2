"""Reads HTTP contracts, the traits that they share, and security schemes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from sessionwire.spec.model import Body, Contract, Security
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, SpecError, mistake, suggest
from sessionwire.spec.read.bodies import read_body, read_headers, read_status
from sessionwire.spec.read.shapes import ShapeReader, describe
from sessionwire.spec.shapes import Field
from sessionwire.spec.terms import EFFECTS, Effect

MAX_TRAIT_DEPTH = 16

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_SCOPE = re.compile(r"[!#-\[\]-~]+")
_SHARED = ("description", "uses", "security", "scope", "params", "headers", "success_headers", "effect")
_NO_SECURITY = "none"


def read_security(entry: Entry, capability: str | None, problems: Problems) -> Security:
    if entry.name == _NO_SECURITY:
        raise entry.key.error("reserved-name", "`security: none` means no token; give this another name")
    keys = entry.value.keyed(problems, ("description", "scopes", "unauthenticated", "forbidden", "optional"))
    scopes = {}
    for scope in keys["scopes"].entries() if "scopes" in keys else ():
        if not _SCOPE.fullmatch(scope.name):
            problems.add(scope.key.at, "bad-name", 'a scope is printable ASCII with no space, `"` or `\\`')
        scopes[scope.name] = describe({"description": scope.value})

    def status(key: str, usual: int) -> int:
        if key in keys and not 400 <= keys[key].integer() <= 499:
            problems.add(keys[key].at, "bad-status", "a refusal has a status from 400 to 499")
            return usual
        return keys[key].integer() if key in keys else usual

    return Security(
        name=entry.name,
        description=describe(keys),
        capability=capability,
        at=entry.key.at,
        scopes=MappingProxyType(scopes),
        unauthenticated=status("unauthenticated", 401),
        forbidden=status("forbidden", 403),
        optional="optional" in keys and keys["optional"].boolean(),
    )


@dataclass(frozen=True, eq=False)
class _Layer:
    """What one trait, or a contract itself, says."""

    name: str | None
    keys: Mapping[str, Node]
    params: tuple[Field, ...]
    headers: tuple[Field, ...]
    success_headers: tuple[Field, ...]
    responses: Mapping[int, Body]


class ContractReader:
    """Each trait is read once, so all of its contracts hold the same shapes."""

    def __init__(
        self, shapes: ShapeReader, traits: Iterable[Entry], security: Mapping[str, Security | None]
    ) -> None:
        """A scheme is None if its mistakes have been reported."""
        self._shapes = shapes
        self._problems = shapes.problems
        self._security = security
        self._declared = {entry.name: entry for entry in traits}
        self._traits: dict[str, list[_Layer]] = {}
        self._reading: list[str] = []
        for entry in self._declared.values():
            with self._problems.collect():
                self._named(entry.name, entry.key.at)

    def read(self, entry: Entry, capability: str | None) -> list[Contract]:
        """One contract, or one for each place that it is `under`."""
        keys = entry.value.keyed(self._problems, (*_SHARED, "under", "body", "responses"), ("http",))
        own, body = self._layer(None, keys), None
        with self._problems.collect():
            body = read_body(keys["body"], self._shapes) if "body" in keys else None
        used = self._used(keys)
        return [
            replace(
                self._contract(entry, list(dict.fromkeys([*used, *place, own]))),
                name=entry.name + suffix,
                capability=capability,
                body=body,
            )
            for suffix, place in (self._places(keys["under"]) if "under" in keys else [("", [])])
        ]

    def _places(self, node: Node) -> Iterator[tuple[str, list[_Layer]]]:
        if not node.value:
            raise node.error("bad-value", "`under` needs at least one trait")
        if node.is_mapping:
            places = [(entry.name, entry.value) for entry in node.entries()]
        else:
            places = [(item.text(), item) for item in node.one_or_more()]
        for name, one in places:
            yield f"_{name}", self._trait(None, one) if one.is_mapping else self._named(one.text(), one.at)

    def _used(self, keys: Mapping[str, Node]) -> list[_Layer]:
        names = keys["uses"].one_or_more() if "uses" in keys else ()
        return list(dict.fromkeys(layer for name in names for layer in self._named(name.text(), name.at)))

    def _named(self, name: str, at: Location) -> list[_Layer]:
        if name not in self._declared:
            raise mistake(
                at, "unknown-trait", f"`{name}` is not under `traits`{suggest(name, self._declared)}"
            )
        if name in self._reading:
            cycle = " → ".join([*self._reading[self._reading.index(name) :], name])
            raise mistake(at, "trait-cycle", f"`{name}` uses itself: {cycle}")
        if name not in self._traits:
            if len(self._reading) >= MAX_TRAIT_DEPTH:
                raise mistake(at, "too-deep", f"at most {MAX_TRAIT_DEPTH} traits may be built on one another")
            self._reading.append(name)
            self._traits[name] = []
            with self._problems.collect():
                self._traits[name] = self._trait(name, self._declared[name].value)
            self._reading.pop()
        if not self._traits[name]:
            raise SpecError([])  # The trait's own mistake has been reported.
        return self._traits[name]

    def _trait(self, name: str | None, node: Node) -> list[_Layer]:
        keys = node.keyed(self._problems, (*_SHARED, "prefix", "responses"))
        own = self._layer(name, keys)
        if "prefix" in keys and (not _is_path(prefix := keys["prefix"].text()) or prefix.endswith("/")):
            raise keys["prefix"].error(
                "bad-route", "expected a path with no `/` at its end, such as `/a/{id}`"
            )
        return [*self._used(keys), own]

    def _layer(self, name: str | None, keys: Mapping[str, Node]) -> _Layer:
        shapes, responses = self._shapes, {}
        for response in keys["responses"].entries() if "responses" in keys else ():
            with self._problems.collect():
                status = read_status(response)
                responses[status] = Body(shape=None)  # It is declared, even if what follows is wrong.
                responses[status] = read_body(response.value, shapes, is_response=True)
        return _Layer(
            name,
            keys,
            shapes.fields(keys["params"]) if "params" in keys else (),
            read_headers(keys["headers"], shapes) if "headers" in keys else (),
            read_headers(keys["success_headers"], shapes) if "success_headers" in keys else (),
            responses,
        )

    def _contract(self, entry: Entry, layers: list[_Layer]) -> Contract:
        keys = {name: node for layer in layers for name, node in layer.keys.items()}
        params = _merged(layer.params for layer in layers)
        method, path = _route(layers, params)
        if "responses" not in keys:
            raise entry.value.error("missing-key", "`responses` is required here")
        if not any(layer.keys["responses"].value for layer in layers if "responses" in layer.keys):
            raise keys["responses"].error("bad-value", "`responses` needs at least one status")
        responses = {status: body for layer in layers for status, body in layer.responses.items()}
        if len(layers) > 1:
            responses = dict(sorted(responses.items()))
        on_success = _merged(layer.success_headers for layer in layers)
        for status, body in responses.items():
            if on_success and 200 <= status < 300:
                responses[status] = replace(body, headers=_merged([on_success, body.headers]))
        implied: Effect | None = "disrupts" if method == "DELETE" else None
        security, scope = self._access(layers)
        contract = Contract(
            name=entry.name,
            family=entry.name,
            description=describe(layers[-1].keys),
            at=entry.key.at,
            method=method,
            path=path,
            params=params,
            headers=_merged(layer.headers for layer in layers),
            responses=MappingProxyType(responses),
            effect=_effect(keys["effect"]) if "effect" in keys else implied,
            security=security,
            scope=scope,
            traits=tuple(layer.name for layer in layers if layer.name),
        )
        self._check_refusals(contract)
        return contract

    def _access(self, layers: list[_Layer]) -> tuple[Security | None, str | None]:
        """Only `security: none` drops a scope that an earlier layer gave."""
        scheme = scope = None
        for layer in layers:
            if "security" in layer.keys:
                scheme = layer.keys["security"]
                scope = None if scheme.text() == _NO_SECURITY else scope
            scope = layer.keys.get("scope", scope)
        if scheme is None or (name := scheme.text()) == _NO_SECURITY:
            if scope:
                raise scope.error("missing-key", "`scope` needs `security`, here or in a trait")
            return None, None
        if name not in self._security:
            hint = suggest(name, [*self._security, _NO_SECURITY])
            raise scheme.error("unknown-security", f"`{name}` is not under `security`{hint}")
        if (security := self._security[name]) is None:
            raise SpecError([])
        if scope and scope.text() not in security.scopes:
            hint = suggest(scope.text(), security.scopes)
            raise scope.error("unknown-scope", f"`{scope.text()}` is not a scope of `{name}`{hint}")
        return security, scope.text() if scope else None

    def _check_refusals(self, contract: Contract) -> None:
        if (security := contract.security) is None:
            return
        needed = {security.forbidden: "a token without the scope"} if contract.scope else {}
        for status, cause in (needed | {security.unauthenticated: "a missing token"}).items():
            if status not in contract.responses:
                message = f"{cause} gets {status}, so add that to `responses`, here or in a trait"
                self._problems.add(contract.at, "missing-response", message)
        for header in contract.headers:
            if header.name == "authorization":
                message = "`security` already says what is in the `Authorization` header"
                self._problems.add(header.shape.at, "conflicting-keys", message)


def distinct(contracts: Iterable[Contract], problems: Problems) -> dict[str, Contract]:
    """By name, without any that repeats the name or the route of an earlier one."""
    by_name: dict[str, Contract] = {}
    by_route: dict[str, Contract] = {}
    for contract in contracts:
        route = f"{contract.method} {_PLACEHOLDER.sub('{}', contract.path)}"
        if first := by_name.get(contract.name):
            message = f"with `under` written out, `{first.name}` is already a contract at {first.at}"
            problems.add(contract.at, "duplicate-name", message)
        elif first := by_route.get(route):
            problems.add(contract.at, "duplicate-route", f"`{first.name}` at {first.at} has this route")
        else:
            by_name[contract.name] = by_route[route] = contract
    return by_name


def _effect(node: Node) -> Effect | None:
    return None if node.choice((*EFFECTS, "none")) == "none" else node.choice(EFFECTS)


def _merged(groups: Iterable[Iterable[Field]]) -> tuple[Field, ...]:
    return tuple({field.name: field for group in groups for field in group}.values())


def _is_path(text: str) -> bool:
    return text.startswith("/") and not re.search(r"[{}?#\s]", _PLACEHOLDER.sub("", text))


def _route(layers: list[_Layer], params: tuple[Field, ...]) -> tuple[str, str]:
    node = layers[-1].keys["http"]
    method, _, path = " ".join(node.text().split()).partition(" ")
    if not _is_path(path):
        raise node.error("bad-route", "expected a method and a path without a query, such as `GET /a/{id}`")
    if method not in METHODS:
        raise node.error("bad-route", f"`{method}` is not an HTTP method{suggest(method, METHODS)}")
    prefixes = [layer.keys["prefix"] for layer in layers if "prefix" in layer.keys]
    parts = [*((one, one.text()) for one in prefixes), (node, "" if prefixes and path == "/" else path)]
    declared, earlier = {param.name: param for param in params}, set[str]()
    for place, text in parts:
        for name in (names := _PLACEHOLDER.findall(text)):
            if name not in declared:
                raise place.error("unknown-param", f"`{name}` is not in `params`{suggest(name, declared)}")
            if not declared[name].required:
                raise place.error("bad-route", f"`{name}` is part of the path, so it cannot be optional")
            if name in earlier:
                raise place.error("bad-route", f"`{name}` is already in a prefix of this path")
        earlier.update(names)
    return method, "".join(text for _, text in parts)
