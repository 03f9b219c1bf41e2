"""What the models are built from: their base class, JSON's numbers, and limits on values."""

import math
import operator
import re
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cache, reduce
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeAlias, TypeVar, get_args

from pydantic import (
    MISSING,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    StrictInt,
    model_validator,
)
from pydantic_core import PydanticKnownError, core_schema

SURROGATE = re.compile("[\ud800-\udfff]")


class WireModel(BaseModel):
    """A JSON object. Unknown fields are valid, and are kept in `model_extra`.

    The constructor takes attribute names and fills in constants such as the tag. Validation takes the
    names used on the wire, and needs every required field to be there.
    """

    model_config = ConfigDict(
        extra="allow", serialize_by_alias=True, protected_namespaces=(), defer_build=True
    )

    __constants__: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith(f"{__package__}."):
            # A constant is written as a default, for type checkers; pydantic must not see it as one.
            defaults = {name: vars(cls).get(name, MISSING) for name in cls.__annotations__}
            cls.__constants__ = {name: value for name, value in defaults.items() if _is_constant(name, value)}
            for name in cls.__constants__:
                delattr(cls, name)

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            constants, names, validate = _construction(type(self))
            data = constants.copy()
            for name, value in fields.items():
                if value is not MISSING:
                    data[names.get(name, name)] = value
            validate(data, self_instance=self)

        __init__.__pydantic_base_init__ = True  # Otherwise validation would go through it too.


def _is_constant(name: str, default: Any) -> bool:
    return default is not MISSING and not name.startswith("_")


@cache
def _wire_names(model: type[WireModel]) -> dict[str, str]:
    model.model_rebuild()
    return {name: name if field.alias is None else field.alias for name, field in model.model_fields.items()}


@cache
def _construction(model: type[WireModel]) -> tuple[dict[str, Any], dict[str, str], Callable[..., Any]]:
    """What the constructor needs, looked up once: a server makes a model for each frame that it sends."""
    names = _wire_names(model)
    constants = {names.get(name, name): value for name, value in model.__constants__.items()}
    return constants, names, model.__pydantic_validator__.validate_python


def by_wire_name(model: WireModel) -> dict[str, Any]:
    fields = {wire: getattr(model, name) for name, wire in _wire_names(type(model)).items()}
    return fields | (model.model_extra or {})


def plain(value: Any) -> Any:
    """A value as JSON data, with the names used on the wire and without absent fields."""
    if isinstance(value, WireModel):
        value = by_wire_name(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not MISSING}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float | WholeNumber) and value % 1 == 0 else value


class WholeNumber(int):
    """A `number` written as `3`. To a check it is a double, which a plain `3` or `3.0` is not."""

    __slots__ = ()


class WholeFloat(float):
    """A `number` written as `3.0`."""

    __slots__ = ()


def _number(value: Any) -> float:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise PydanticKnownError("finite_number")
        return WholeFloat(value) if value.is_integer() else value
    if isinstance(value, bool) or not isinstance(value, int):
        raise PydanticKnownError("float_type")
    return WholeNumber(value)


def _number_schema(source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
    """pydantic's own would write `1` back as `1.0`, and round a large whole number."""
    as_it_is = core_schema.simple_ser_schema("any")
    return core_schema.no_info_wrap_validator_function(
        lambda value, _: _number(value), handler(source), serialization=as_it_is
    )


Integer: TypeAlias = Annotated[StrictInt, BeforeValidator(_whole)]
"""JSON does not tell `1.0` from `1`, so both are integers. `true` is not."""

Number: TypeAlias = Annotated[float, GetPydanticSchema(_number_schema)]
"""A `float` or an `int`, whichever it was written as."""


def _identity(value: Any) -> Hashable:
    """Equal for values that JSON holds equal: `1` and `1.0`, but not `1` and `true`."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(_identity, value))
    return (isinstance(value, bool), value)


class Exact:
    """Compares a value with a `Literal` as JSON does, where Python would take `true` for `1`."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        choices = {_identity(choice): choice for choice in get_args(source)}

        def choose(value: Any) -> Any:
            if isinstance(value, str | int | float | None) and _identity(value) in choices:
                return choices[_identity(value)]
            raise PydanticKnownError("literal_error", {"expected": " or ".join(map(repr, choices.values()))})

        return core_schema.no_info_before_validator_function(choose, handler(source))


class Tagged:
    """A discriminator for a tag that is not a string, or whose attribute has another name.

    pydantic's own takes `1` for `true`, and looks for the attribute's name on the wire.
    """

    def __init__(self, key: str, attribute: str) -> None:
        self._key = key
        self._attribute = attribute

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        members: dict[str, list[Any]] = {}
        for member in get_args(source):
            for label in dict.fromkeys(self._labels(member)):
                members.setdefault(label, []).append(member)
        return core_schema.tagged_union_schema(
            {label: handler.generate_schema(reduce(operator.or_, group)) for label, group in members.items()},
            self._label_of,
            custom_error_type="unknown_tag",
            custom_error_message=f"Input should be an object whose {self._key!r} is {' or '.join(members)}",
        )

    def _labels(self, member: Any) -> list[str]:
        if isinstance(member, type) and issubclass(member, WireModel):
            return [str(member.__constants__[self._attribute])]
        return [label for inner in get_args(member) for label in self._labels(inner)]

    def _label_of(self, value: Any) -> str | None:
        tag = value.get(self._key) if isinstance(value, dict) else getattr(value, self._attribute, None)
        return str(_whole(tag)) if isinstance(tag, str | int | float) else None


Checked = TypeVar("Checked", bound="CheckedModel")


class Limit:
    """A condition on a value. It goes in `Annotated`, or decorates a `CheckedModel`."""

    def enforce(self, value: Any) -> None:
        """Raise `ValueError` unless this JSON value meets the condition."""
        raise NotImplementedError

    def __call__(self, model: type[Checked]) -> type[Checked]:
        model.__limits__ = (self, *model.__limits__)
        return model

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        def validate(value: Any) -> Any:
            self.enforce(value if isinstance(value, str | int | float) else plain(value))
            return value

        return core_schema.no_info_after_validator_function(validate, handler(source))


class CheckedModel(WireModel):
    """A model with conditions on the object as a whole."""

    __limits__: ClassVar[tuple[Limit, ...]] = ()

    @model_validator(mode="after")
    def _enforce_limits(self) -> Self:
        for limit in self.__limits__:
            limit.enforce(plain(self))
        return self


def _size(value: str | bytes) -> int:
    return len(value.encode(errors="surrogatepass") if isinstance(value, str) else value)


def _is_multiple(value: float, step: float) -> bool:
    """In decimal, as the numbers were written, so that 0.3 is a multiple of 0.1."""
    return Fraction(str(_whole(value))) % Fraction(str(_whole(step))) == 0


def _is_among(value: Any, choices: list[Any]) -> bool:
    return _identity(value) in map(_identity, choices)


def _is_unique(items: list[Any], wanted: bool) -> bool:
    return not wanted or len(set(map(_identity, items))) == len(items)


_NUMBERS, _SIZED = (int, float), (str, bytes)
_KEYWORDS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], bool], str]] = {
    "const": ((object,), lambda value, only: _is_among(value, [only]), "be {!r}"),
    "enum": ((object,), _is_among, "be one of {!r}"),
    "minimum": (_NUMBERS, operator.ge, "be at least {}"),
    "maximum": (_NUMBERS, operator.le, "be at most {}"),
    "exclusive_minimum": (_NUMBERS, operator.gt, "be more than {}"),
    "exclusive_maximum": (_NUMBERS, operator.lt, "be less than {}"),
    "multiple_of": (_NUMBERS, _is_multiple, "be a multiple of {}"),
    "min_length": ((str,), lambda value, n: len(value) >= n, "have a length of at least {}"),
    "max_length": ((str,), lambda value, n: len(value) <= n, "have a length of at most {}"),
    "min_bytes": (_SIZED, lambda value, n: _size(value) >= n, "have a length in bytes of at least {}"),
    "max_bytes": (_SIZED, lambda value, n: _size(value) <= n, "have a length in bytes of at most {}"),
    "min_items": ((list,), lambda value, n: len(value) >= n, "have a length of at least {}"),
    "max_items": ((list,), lambda value, n: len(value) <= n, "have a length of at most {}"),
    "unique_items": ((list,), _is_unique, "not repeat an item"),
    "min_properties": ((dict,), lambda value, n: len(value) >= n, "have a field count of at least {}"),
    "max_properties": ((dict,), lambda value, n: len(value) <= n, "have a field count of at most {}"),
}


class Where(Limit):
    """JSON Schema's keywords. As there, each says nothing of a value of another type."""

    def __init__(self, **keywords: Any) -> None:
        self._tests = [(*_KEYWORDS[keyword], limit) for keyword, limit in keywords.items()]

    def enforce(self, value: Any) -> None:
        for kinds, test, demand, limit in self._tests:
            applies = isinstance(value, kinds) and not (kinds is _NUMBERS and isinstance(value, bool))
            if applies and not test(value, limit):
                raise ValueError(f"must {demand.format(limit)}")


def without_surrogates(text: str) -> str:
    """Swap each lone surrogate for a private-use character, for libraries that take only UTF-8."""
    return SURROGATE.sub(lambda half: chr(ord(half[0]) + 0x800), text)
