"""Reads the behaviour sections of a spec, once its shapes are known."""

from collections.abc import Callable, Sequence

from sessionwire.spec.behaviour import Behaviour
from sessionwire.spec.model import Spec
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Problems
from sessionwire.spec.shapes import Shape

SECTIONS = ("parameters", "patience", "remember", "links", "replies", "connection", "logs", "routines", "rules")


def read_behaviour(
    spec: Spec,
    sections: Sequence[tuple[str, Node, str | None]],
    read_shape: Callable[[Node], Shape],
    problems: Problems,
) -> Behaviour:
    """`sections` holds each behaviour section of each file: its key, its value and its capability."""
    return Behaviour()
