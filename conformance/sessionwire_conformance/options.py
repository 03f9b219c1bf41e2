"""What a user can ask of a run, and turning what they typed into parameter values."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Parameter
from sessionwire.spec.judge import Judge
from sessionwire.spec.problems import suggest
from sessionwire.spec.traverse import kinds
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.known import KnownFailures
from sessionwire_conformance.plan.survey import every_rule
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.transport.channel import parse_json

_ENVIRONMENT = re.compile(r"\$\{env:(\w+)\}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the `sessionwire check` flag of the same name."""

    url: str | Sequence[str] | None = None
    """Several are the nodes of one deployment."""
    run: str | None = None
    capabilities: Sequence[str] = ()
    rules: Sequence[str] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    """Values for `--set`. Text is read as JSON where the parameter is not a string."""
    allow: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    seed: int | None = None
    max_time: float = 120
    plans: int | None = None
    """None plays random plans until the time is used, or coverage stops growing."""
    jobs: int | None = None
    """None lets the suite choose."""
    fail_fast: bool = False
    failover: float | None = None
    known_failures: Sequence[str] = ()
    """The lines of the file: each a rule id, with or without one cause in double quotes."""
    failures_dir: Path | None = None
    """Where failing plans are saved, to be played first next time. None saves nothing."""
    python_rules: str | None = None
    http: str | None = None
    receiver: str | None = None
    ca: str | None = None
    docs: str | None = None
    endpoint: str | None = None
    """For `verify` and `watch`: the capability whose endpoint the traffic is on, unless it shows which."""

    @property
    def urls(self) -> list[str]:
        return [url for url in ([self.url] if isinstance(self.url, str) else self.url or ()) if url]


def expand_environment(text: str, redact: Redactor) -> str:
    """Replace each `${env:NAME}`, and note its value as a secret."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise CannotRun(f"the environment variable {match[1]} is not set")
        redact.add(os.environ[match[1]])
        return os.environ[match[1]]

    return _ENVIRONMENT.sub(value, text)


def expand_url(url: str, redact: Redactor) -> str:
    url = expand_environment(url, redact)
    redact.add_url(url)
    return url


def parameters_of(spec: Spec) -> dict[str, Parameter]:
    return {name: item for each in spec.endpoints for name, item in each.behaviour.parameters.items()}


def resolve_params(
    spec: Spec, given: Mapping[str, Any], discovered: Mapping[str, Any], redact: Redactor
) -> dict[str, Any]:
    """What the user set, else what the server says of itself, else the spec's default, else None."""
    parameters = parameters_of(spec)
    homes = {name: each for each in reversed(spec.endpoints) for name in each.behaviour.parameters}
    judges = {each.endpoint: Judge(each) for each in spec.endpoints}
    values = {name: parameter.default for name, parameter in parameters.items()}
    for name, value in discovered.items():
        if name in parameters and judges[homes[name].endpoint].value(parameters[name].shape, value) is None:
            values[name] = value
    for name, value in given.items():
        if name not in parameters:
            raise CannotRun(f"{spec.name} has no parameter `{name}`{suggest(name, parameters)}")
        parameter, home = parameters[name], homes[name]
        if isinstance(value, str):
            value = expand_environment(value, redact)
            if "string" not in kinds(home, parameter.shape):
                try:
                    value = parse_json(value)
                except (ValueError, RecursionError):
                    wanted = " or ".join(sorted(kinds(home, parameter.shape) - {"integer"}) or ["integer"])
                    raise CannotRun(f"parameter `{name}` takes a JSON {wanted}") from None
        if reason := judges[home.endpoint].value(parameter.shape, value):
            raise CannotRun(f"parameter `{name}` is not valid" + ("" if parameter.secret else f": {reason}"))
        values[name] = value
    for name, parameter in parameters.items():
        if parameter.secret:
            redact.add_parameter(values[name])
    return values


def known_failures_of(spec: Spec, options: Options) -> KnownFailures:
    known = KnownFailures(options.known_failures)
    known.require_among(every_rule(spec), spec.name)
    return known
