"""Words shared by shapes and behaviour."""

from typing import Literal

Side = Literal["client", "server"]
Level = Literal["MUST", "SHOULD"]
Effect = Literal["spends", "disrupts"]

SIDES: tuple[Side, ...] = ("client", "server")
LEVELS: tuple[Level, ...] = ("MUST", "SHOULD")
EFFECTS: tuple[Effect, ...] = ("spends", "disrupts")


def other(side: Side) -> Side:
    return "server" if side == "client" else "client"
