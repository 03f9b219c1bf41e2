"""Shapes as tables of fields, and in words."""

from collections.abc import Iterable, Iterator

from sessionwire.emit.docs.markdown import blocks, code, sentences, series, table, text, value
from sessionwire.emit.docs.site import Page
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.syntaxes import in_words

_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "more than {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character{s}",
    "maxLength": "at most {} character{s}",
    "minBytes": "at least {} byte{s}",
    "maxBytes": "at most {} byte{s}",
    "minItems": "at least {} item{s}",
    "maxItems": "at most {} item{s}",
    "minProperties": "at least {} field{s}",
    "maxProperties": "at most {} field{s}",
}
_HEADER = ("Field", "Type", "Required", "Description")


def definition(page: Page, shape: Shape) -> str:
    """Everything about a shape but its description."""
    if isinstance(shape, Record):
        rows = fields(page, shape.fields) or "An object with no declared fields."
        return blocks(rows, sentences(_limits_sentence(shape), notes(page, shape)))
    if isinstance(shape, Union) and any(isinstance(member, Record) for member in shape.members):
        by = f", told apart by {code(shape.discriminator)}" if shape.discriminator else ""
        forms = [
            blocks(sentences(f"**Form {number}.**", page.prose(member.description)), definition(page, member))
            for number, member in enumerate(shape.members, 1)
        ]
        head = sentences(f"One of {len(forms)} forms{by}.", _limits_sentence(shape), notes(page, shape))
        return blocks(head, *forms)
    by = f"Told apart by {code(key)}." if isinstance(shape, Union) and (key := shape.discriminator) else ""
    head = sentences(f"Type: {type_of(page, shape)}.", by, notes(page, shape))
    return blocks(head, table(_HEADER, _inner_rows(page, shape, "")))


def fields(page: Page, listed: Iterable[Field], title: str = "Field") -> str:
    return table((title, *_HEADER[1:]), _rows(page, listed, ""))


def _rows(page: Page, listed: Iterable[Field], prefix: str) -> Iterator[list[str]]:
    for field in listed:
        path = f"{prefix}.{field.name}" if prefix else field.name
        yield _row(page, path, field.shape, "yes" if field.required else "no")
        yield from _inner_rows(page, field.shape, path)


def _row(page: Page, path: str, shape: Shape, required: str = "") -> list[str]:
    about = sentences(page.prose(shape.description), notes(page, shape))
    return [code(path), type_of(page, shape), required, about]


def _inner_rows(page: Page, shape: Shape, path: str) -> Iterator[list[str]]:
    """Rows for what has no name of its own to link to."""
    inner: list[tuple[str, Shape]] = []
    match shape:
        case Record():
            yield from _rows(page, shape.fields, path)
        case Array():
            inner = [(f"{path}[]", shape.items)]
        case Map():
            inner = [(f"{path}.*".lstrip("."), shape.values)]
        case Tuple():
            inner = [(f"{path}[{i}]", item) for i, item in enumerate(shape.items)]
        case Union():
            several = sum(not isinstance(member, Scalar | Ref) for member in shape.members) > 1
            inner = [
                (f"{path}(form {n})" if several else path, each) for n, each in enumerate(shape.members, 1)
            ]
    for place, each in inner:
        if each.description or notes(page, each):
            yield _row(page, place or "(value)", each)
        yield from _inner_rows(page, each, place)


def type_of(page: Page, shape: Shape) -> str:
    limits = _limits(shape)
    return _bare_type(page, shape) + (f" ({', '.join(limits)})" if limits else "")


def _bare_type(page: Page, shape: Shape) -> str:
    if "const" in shape.keywords:
        return value(shape.keywords["const"])
    if "enum" in shape.keywords:
        return series(map(value, shape.keywords["enum"]))
    match shape:
        case Scalar():
            return {"any": "any JSON value"}.get(shape.kind, shape.kind)
        case Ref():
            return page.link(*page.site.key_of(shape))
        case Array():
            return f"array of {_operand(page, shape.items)}"
        case Map():
            return f"map of {_operand(page, shape.values)}"
        case Tuple():
            return f"tuple of ({', '.join(type_of(page, item) for item in shape.items)})"
        case Union():
            return series(
                f"({type_of(page, member)})" if isinstance(member, Array | Map) else type_of(page, member)
                for member in shape.members
            )
    return "object"


def _operand(page: Page, shape: Shape) -> str:
    several = isinstance(shape, Union) or "enum" in shape.keywords or _limits(shape)
    return f"({type_of(page, shape)})" if several else type_of(page, shape)


def _limits(shape: Shape) -> list[str]:
    found: list[str] = []
    said = in_words(shape.keywords)
    for keyword, bound in shape.keywords.items():
        if keyword in said:
            found += filter(None, [said[keyword]])
        elif keyword in _LIMITS:
            found.append(_LIMITS[keyword].format(bound, s="" if bound == 1 else "s"))
        elif keyword == "pattern":
            found.append(f"matching {code(bound)}")
        elif keyword == "uniqueItems":
            found += ["no item twice"] if bound else []
        elif keyword not in ("const", "enum", "default"):
            found.append(f"{text(keyword)} {code(bound) if isinstance(bound, str) else value(bound)}")
    return found


def _limits_sentence(shape: Shape) -> str:
    listed = [f"{key} {value(shape.keywords[key])}" for key in ("const", "enum") if key in shape.keywords]
    limits = _limits(shape) + listed
    return f"Limits: {', '.join(limits)}." if limits else ""


def notes(page: Page, shape: Shape) -> str:
    return sentences(
        sentences("**Deprecated.**", page.prose(shape.deprecated)) if shape.deprecated is not None else "",
        f"Default: {value(shape.keywords['default'])}." if "default" in shape.keywords else "",
        "Unknown fields are invalid." if isinstance(shape, Record) and shape.strict else "",
        *(f"Check: {code(check.expr)} ({page.prose(check.message)})." for check in shape.checks),
    )
