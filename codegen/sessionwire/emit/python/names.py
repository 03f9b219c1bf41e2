"""Python names for whatever a spec calls things."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")

# Both lists are spelt out so that the output is the same under every Python and pydantic.
_MODEL_MEMBERS = """
    construct copy dict from_orm json parse_file parse_obj parse_raw schema schema_json update_forward_refs
    validate model_computed_fields model_config model_construct model_copy model_dump model_dump_json
    model_extra model_fields model_fields_set model_json_schema model_parametrized_name model_post_init
    model_rebuild model_validate model_validate_json model_validate_strings mro register
"""
_BUILTINS = """
    ArithmeticError AssertionError AttributeError BaseException BufferError ConnectionError EOFError Ellipsis
    Exception FileExistsError FileNotFoundError IOError ImportError IndexError KeyError LookupError
    MemoryError NameError NotImplemented NotImplementedError OSError OverflowError PermissionError
    RuntimeError StopIteration SyntaxError SystemError TimeoutError TypeError ValueError Warning
    abs all any bin bool bytes callable chr compile complex dict dir filter float format hash help hex id
    input int iter len list map max min next object open ord print property range set slice sorted str sum
    super tuple type vars zip
"""
IMPORTS = {
    "enum": ("IntEnum",),
    "typing": ("Annotated", "Any", "Literal", "Never", "TypeAlias"),
    "pydantic": ("MISSING", "ConfigDict", "Field", "StrictBool", "StrictBytes", "StrictStr"),
    "typing_extensions": ("TypeAliasType",),
    "._base": ("CheckedModel", "Exact", "Integer", "Number", "Tagged", "Where", "WireModel"),
    "._checks": ("Check", "FirstFit"),
    "._patterns": ("Matches",),
}
_EXPORTS = """
    CloseCode Command FrameParser ServerEvent
    annotations client contracts encode handler models parse_command parse_event
"""

RESERVED_TYPES = frozenset(
    [*_BUILTINS.split(), *_EXPORTS.split(), *(name for names in IMPORTS.values() for name in names)]
)
RESERVED_ATTRIBUTES = frozenset([*_MODEL_MEMBERS.split(), "list", "tuple"])


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())


def pascal(text: str) -> str:
    return "".join(word.capitalize() for word in words(text))


def snake(text: str) -> str:
    return "_".join(words(text)).lower()


def package_name(spec_name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", f"{spec_name.lower()}_protocol")


class Namespace:
    """Hands out identifiers, each once: `from` becomes `from_`, and a second `a_b` becomes `a_b_2`."""

    def __init__(self, reserved: Collection[str], separator: str = "") -> None:
        self._reserved = reserved
        self._separator = separator
        self.taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        name = f"{wanted}_" if wanted in self._reserved or keyword.iskeyword(wanted) else wanted
        count = 1
        while name in self.taken or name in self._reserved:
            name = f"{wanted}{self._separator}{(count := count + 1)}"
        self.taken.add(name)
        return name


def part_packages(names: Iterable[str]) -> dict[str, str]:
    """The subpackage of each part."""
    namespace = Namespace(_EXPORTS.split(), "_")
    return {name: namespace.claim(snake(name)) for name in names}


def attributes(wire_names: Iterable[str], type_names: Collection[str]) -> dict[str, str]:
    """The attribute for each field. A field that is already named as Python would name it keeps its name."""
    namespace = Namespace({*RESERVED_ATTRIBUTES, *type_names}, "_")
    wanted = {name: re.sub(r"^(?=\d)", "field_", snake(name)) or "field" for name in wire_names}
    namespace.taken.update(name for name in wanted if name != wanted[name])
    return {name: namespace.claim(wanted[name]) for name in sorted(wanted, key=lambda n: n != wanted[n])}
