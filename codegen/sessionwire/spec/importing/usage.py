"""Which types are used where, so that one which a single message uses can be written inside it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sessionwire.spec.importing.draft import Draft, DraftMessage
from sessionwire.spec.shapes import Record, Ref, Shape, Union
from sessionwire.spec.traverse import children


def names_in(shape: Shape) -> Iterator[str]:
    pending, seen = [shape], set()
    while pending:
        current = pending.pop()
        if isinstance(current, Ref):
            yield current.name
        elif id(current) not in seen:
            seen.add(id(current))
            pending += children(current)


def inline_single_uses(draft: Draft) -> None:
    shapes = [*draft.types.values(), *(shape for one in draft.messages for shape in (one.shape, one.result))]
    uses = Counter(name for shape in shapes if shape for name in names_in(shape))

    def inlined(shape: Shape) -> Shape:
        if not isinstance(shape, Ref) or shape.keywords or shape.checks or uses[shape.name] > 1:
            return shape
        named = draft.types[shape.name]
        if shape.name in draft.kept or not isinstance(named, Record | Union | Ref):
            return shape
        del draft.types[shape.name]
        return inlined(replace(named, description=shape.description or named.description))

    def whole(message: DraftMessage) -> DraftMessage:
        return replace(
            message, shape=inlined(message.shape), result=message.result and inlined(message.result)
        )

    draft.messages = list(map(whole, draft.messages))


def drop_unused(draft: Draft, names: set[str]) -> None:
    """Forget those of these types that nothing refers to."""
    shapes = [*draft.types.values(), *(shape for one in draft.messages for shape in (one.shape, one.result))]
    for name in names - {name for shape in shapes if shape for name in names_in(shape)}:
        draft.types.pop(name, None)
