"""The refusals of the API. Raising one in an operation undoes all that the operation wrote."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sessionwire_server.errors import Refusal


class Problem(NamedTuple):
    message: str
    field: str
    code: str = "invalid"


class ApiError(Refusal):
    def __init__(
        self,
        status: int,
        message: str,
        problems: Sequence[Problem] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.problems, self.headers = status, problems, headers or {}


class Forbidden(ApiError):
    def __init__(self, message: str) -> None:
        super().__init__(403, message)


class NotFound(ApiError):
    def __init__(self, message: str) -> None:
        super().__init__(404, message)


class Conflict(ApiError):
    def __init__(self, message: str) -> None:
        super().__init__(409, message)


class Invalid(ApiError):
    """`field` is a parameter's name, or a path in the body such as `config.url`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(422, f"{field}: {message}", [Problem(message, field)])
