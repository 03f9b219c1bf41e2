"""The docs target: a Markdown index, a page for each capability, and a list of every rule."""

import re
from collections.abc import Iterable
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from sessionwire.emit.docs import markdown, phrases, rules
from sessionwire.emit.docs.sections import Sections
from sessionwire.emit.docs.site import RULES, Owned, Page, Site, mark
from sessionwire.spec.examples import Examples
from sessionwire.spec.model import Spec

T = TypeVar("T", bound=Owned)


def emit(spec: Spec) -> dict[str, str]:
    """The pages by path. Whatever belongs to no capability is on the index page."""
    templates = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(code=markdown.code, text=markdown.text)
    site, examples, rules_about = Site(spec), Examples(spec), rules.by_subject(spec)
    behaviour = spec.behaviour
    pages = {}
    for capability, file in site.files.items():
        page = Page(site, file)
        text = templates.get_template("capability.md.jinja" if capability else "index.md.jinja").render(
            spec=spec,
            capability=spec.capabilities[capability] if capability else None,
            page=page,
            write=Sections(page, examples, rules_about),
            mark=mark,
            commands=_of(capability, spec.commands.values()),
            events=_of(capability, spec.events.values()),
            types=_of(capability, spec.types.values()),
            contracts=_of(capability, spec.contracts.values()),
            closes=_of(capability, spec.close_codes.values()),
            rules=_of(capability, behaviour.rules.values()),
            parameters=_of(capability, behaviour.parameters.values()),
            links=_of(capability, behaviour.links),
            remembered=rules.remembered(page, _of(capability, behaviour.remember)),
            routines={
                name: phrases.steps(page, steps, routine=True) for name, steps in behaviour.routines.items()
            },
        )
        pages[file] = text
    groups = [
        (capability, rules.index(Page(site, RULES), listed))
        for capability in site.files
        if (listed := _of(capability, behaviour.rules.values()))
    ]
    pages[RULES] = templates.get_template("rules.md.jinja").render(spec=spec, groups=groups)
    return {file: re.sub(r"\n{3,}", "\n\n", text).strip() + "\n" for file, text in pages.items()}


def _of(capability: str | None, items: Iterable[T]) -> list[T]:
    return [item for item in items if item.capability == capability]
