"""Rules written in Python. They are loaded only from a module that the user names.

A rule is a function of a whole trace, given as the dictionaries of its JSON lines. It raises
`AssertionError` to fail, and otherwise returns whether the trace held anything for it to judge.
"""

import importlib
import runpy
from collections.abc import Callable, Mapping
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import PythonRule
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.trace import Entry

Functions = Mapping[str, Callable[[list[dict[str, Any]]], object]]


def load_python_rules(source: str | None) -> Functions:
    """`source` is a `.py` file or the name of a module."""
    if source is None:
        return {}
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))
    except Exception as error:
        raise CannotRun(f"cannot load rules from {source}: {type(error).__name__}: {error}") from None
    return {name: value for name, value in names.items() if callable(value)}


def apply_python_rules(spec: Spec, functions: Functions, trace: list[Entry], ledger: Ledger) -> None:
    trace = [entry for entry in trace if entry.endpoint == spec.endpoint]
    for rule in spec.behaviour.rules.values():
        if isinstance(rule.definition, PythonRule) and (function := functions.get(rule.definition.function)):
            try:
                if function([entry.to_json() for entry in trace]):
                    ledger.passed(rule.id)
            except AssertionError as failure:
                ledger.failed(rule.id, 0, str(failure) or f"`{rule.definition.function}` failed")
            except Exception as error:
                raise CannotRun(f"the Python rule {rule.id} raised {type(error).__name__}: {error}") from None
