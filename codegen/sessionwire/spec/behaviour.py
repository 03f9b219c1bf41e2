from dataclasses import dataclass


@dataclass(frozen=True)
class Behaviour:
    pass
