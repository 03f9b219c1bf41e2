"""What the suite makes on a server, and how it removes each thing, in words."""

from collections.abc import Iterable

from sessionwire.emit.docs.markdown import code, sentences, table, text
from sessionwire.emit.docs.phrases import assignments, frames, template
from sessionwire.emit.docs.site import Page
from sessionwire.spec.cleanup import Resource


def resources(page: Page, listed: Iterable[Resource]) -> str:
    rows = (
        [text(one.name), frames(page, one.made), sentences(_undoing(page, one), page.prose(one.description))]
        for one in listed
    )
    return table(("Things", "Made on", "Undone by"), rows)


def _undoing(page: Page, resource: Resource) -> str:
    if not (undo := resource.undo):
        return "Nothing: they stay."
    link = page.link("command" if undo.command else "contract", undo.name)
    return sentences(
        link + (f" with {assignments(undo.values)}." if undo.values.source else "."),
        f"The token is {template(undo.token)}." if undo.token else "",
        f"It has worked if {code(undo.done.source)}." if undo.done and undo.command else "",
        f"It was gone already if {code(undo.gone.source)}." if undo.gone else "",
        *(f"After {frames(page, pattern)}, {assignments(values)}." for pattern, values in resource.moved),
    )
