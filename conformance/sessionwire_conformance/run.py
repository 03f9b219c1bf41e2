"""A whole `check`: start the target, learn about it, run the engine, and always clean up."""

import asyncio
import ipaddress
import math
import random
import re
import signal
import socket
import threading
from collections.abc import Callable
from dataclasses import replace

from sessionwire.spec import Spec
from sessionwire_conformance.deployment import Deployment
from sessionwire_conformance.drive import lag
from sessionwire_conformance.drive.venue import Venue
from sessionwire_conformance.engine import Engine, Progress
from sessionwire_conformance.errors import CannotRun, describe
from sessionwire_conformance.options import (
    Options,
    expand_environment,
    expand_url,
    known_failures_of,
    resolve_params,
)
from sessionwire_conformance.plan.scope import Circumstances, Scope, scopes_of
from sessionwire_conformance.plan.survey import surveys_of
from sessionwire_conformance.python_rules import load_python_rules
from sessionwire_conformance.results import LOSSES, Report, summarise
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.transport.websocket import is_loopback

_WIND_DOWN = 1.5
"""Seconds of `max_time` kept back for closing connections and stopping processes."""
_STOPPED = "the run stopped early, because the server no longer accepts connections"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def check(spec: Spec, options: Options, on_progress: Callable[[Progress], None] = lambda _: None) -> Report:
    """Check a live implementation against a spec. Raises `CannotRun` if that cannot be done."""
    redact = Redactor(spec=spec)
    with redact.errors():
        try:
            return asyncio.run(_check(spec, options, redact, on_progress))
        except asyncio.CancelledError:
            raise CannotRun("stopped by a signal") from None


async def _check(
    spec: Spec, options: Options, redact: Redactor, on_progress: Callable[[Progress], None]
) -> Report:
    loop = asyncio.get_running_loop()
    began = loop.time()
    deadline = began + options.max_time - min(_WIND_DOWN, options.max_time / 4)
    task = asyncio.current_task()
    if task and threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, task.cancel)

    # Whatever the user got wrong is reported before anything is started.
    surveys, functions = surveys_of(spec), load_python_rules(options.python_rules)
    options = replace(options, http=options.http and expand_url(options.http, redact))
    urls, headers = _addresses(options, redact)
    _require_failover(options.failover, urls)
    _require_own_address(options.receiver)
    known_failures_of(spec, options)
    asked = Circumstances(
        params=resolve_params(spec, options.params, {}, redact),
        capabilities=options.capabilities,
        rules=options.rules,
        can_restart=bool(urls and options.run),
        failover=options.failover,
        python_rules=functions,
    )
    chosen = [name for name, scope in scopes_of(surveys, asked).items() if scope.is_wanted] or [None]
    deployment = Deployment(spec, urls, headers, options, chosen)
    seed = random.randrange(10**6) if options.seed is None else options.seed
    try:
        try:
            async with asyncio.timeout_at(deadline):
                layout = await deployment.start()
        except TimeoutError:
            raise CannotRun(f"{deployment} did not answer within --max-time") from None
        found, located = layout.found, layout.located
        required = [name for name, capability in spec.capabilities.items() if capability.required]
        offered = {*found.capabilities, *required, *options.capabilities, *filter(None, [located.own])}
        # A server on another machine has a loopback of its own, where the suite is not.
        invited = found.loopback_webhooks and is_loopback(found.http_base or "")
        circumstances = replace(
            asked,
            params=resolve_params(spec, options.params, found.parameters, redact),
            allowed={*options.allow, *(["spends"] if found.free_turns else [])},
            free_turns=found.free_turns,
            offered=offered if spec.discovery else None,
            absent=located.absent,
            has_http=found.http_base is not None,
            receiver=options.receiver or ("127.0.0.1" if invited else None),
            has_discovery=found.found,
        )
        scopes = scopes_of(surveys, circumstances)
        venues = {name: Venue(scopes[name], each) for name, each in layout.nodes.items()}
        if not venues:
            raise CannotRun(located.broken or f"cannot connect to {deployment}")
        engine = Engine(venues, options, functions, seed, began, deadline, on_progress)
        try:
            with lag.measuring():
                await engine.run()
        except CannotRun:
            raise
        except Exception as error:
            engine.tally.error = describe(error)
    finally:
        await deployment.stop()
    report = summarise(scopes, engine.tally, options, redact, str(deployment))
    if not urls and not report.coverage["events"].seen and engine.server_closed:
        raise CannotRun(f"`{deployment}` sent no frame: {engine.server_closed}")
    unanswered = (_unanswered(scope, engine) for scope in scopes.values())
    doubts = [
        report.error,
        located.broken,
        *unanswered,
        _unfinished(engine, loop.time() - began),
        report.incomplete,
    ]
    if engine.down and engine.tally.findings:
        engine.notes.append(_STOPPED)
    elif engine.down:
        doubts.append(_STOPPED)
    if options.failover is not None and not engine.losses.total():
        doubts.append("no node died during the run, so it shows nothing about failover")
    return replace(
        report,
        seed=seed,
        seconds=loop.time() - began,
        plans=engine.plans,
        nodes=[redact(str(target)) for target in deployment.targets] if len(urls) > 1 else [],
        losses=None if options.failover is None else {kind: engine.losses[kind] for kind in LOSSES},
        notes=[*report.notes, *engine.notes],
        incomplete=redact(next(filter(None, doubts), None)),
    )


def _addresses(options: Options, redact: Redactor) -> tuple[list[str], list[tuple[str, str]]]:
    headers = {name: expand_environment(value, redact) for name, value in options.headers.items()}
    urls = [expand_url(url, redact) for url in options.urls]
    for name, value in headers.items():
        redact.add_header(name, value)
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise CannotRun(f"header `{name}` holds a character that HTTP does not allow there")
    if options.http and not options.http.startswith(("http://", "https://")):
        raise CannotRun(f"--http takes an http:// or https:// URL, not `{options.http}`")
    return urls, list(headers.items())


def _require_failover(seconds: float | None, urls: list[str]) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise CannotRun("--failover takes a number of seconds above 0")
    if seconds is not None and not urls:
        raise CannotRun("--failover needs the URL of each node")


def _require_own_address(receiver: str | None) -> None:
    if receiver is None:
        return
    try:
        if (address := ipaddress.ip_address(receiver)).is_unspecified:
            raise ValueError
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as trial:
            trial.bind((receiver, 0))
    except (OSError, ValueError):
        raise CannotRun(
            f"--receiver takes an IP address of this machine, such as 127.0.0.1, not `{receiver}`"
        ) from None


def _unfinished(engine: Engine, seconds: float) -> str | None:
    done, planned = engine.fixed_finished, engine.fixed_plans
    if done == planned:
        return None
    if engine.down:
        return f"{_STOPPED}, after {done} of the {planned} fixed plans"
    # Starting up takes most of a very short run, so its pace says little.
    enough = 10 * math.ceil(seconds * min(max(1.5 * planned / max(done, 1), 2), 20) / 10)
    return (
        f"time was up after {done} of the {planned} fixed plans; "
        f"raise --max-time (try {enough}), or narrow the run with --capability or --rule"
    )


def _unanswered(scope: Scope, engine: Engine) -> str | None:
    """A server that answers nothing breaks no rule until a deadline passes, but has not been checked."""
    rules = [
        reply.arrives_rule for reply in scope.survey.spec.behaviour.replies if reply.to.sender == "client"
    ]
    waited = [engine.tally.gaps[rule] for rule in rules if rule in engine.tally.gaps]
    if waited and not any(engine.tally.checks[rule] for rule in rules):
        return f"the server answered no command: {waited[0]}"
    return None
