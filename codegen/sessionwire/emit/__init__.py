"""Turns a spec into files. Each target is a package here that exposes `emit(spec)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from sessionwire.spec import Spec

Target = Literal["python", "typescript", "docs", "schema", "asyncapi", "openapi"]
TARGETS: tuple[Target, ...] = get_args(Target)


def render(spec: "Spec", target: Target) -> dict[str, str]:
    """A target's files, by path within its folder. Raises `SpecError` for what it cannot express."""
    files: dict[str, str] = import_module(f"{__name__}.{target}").emit(spec)
    return files
