"""The docs target: a Markdown index, a page for each capability, and a list of every rule."""

import re
from collections.abc import Iterable
from typing import TypeVar

from sessionwire.emit.docs import cleanup, markdown, phrases, rules
from sessionwire.emit.docs.sections import Sections
from sessionwire.emit.docs.site import RULES, Owned, Page, Site, mark
from sessionwire.emit.templates import environment
from sessionwire.spec.examples import Examples
from sessionwire.spec.model import Spec

T = TypeVar("T", bound=Owned)


def emit(spec: Spec) -> dict[str, str]:
    """The pages by path. Whatever belongs to no capability is on the index page."""
    templates = environment(__name__, code=markdown.code, text=markdown.text)
    whole = Site(spec)
    pages, groups = {}, []
    for capability, file in whole.files.items():
        site = whole.site_of(file)
        template = "endpoint" if site.parent else "capability" if capability else "index"
        pages[file] = templates.get_template(f"{template}.md.jinja").render(_context(site, capability))
        if listed := _of(capability, site.spec.behaviour.rules.values()):
            groups.append((capability, rules.index(Page(site, RULES), listed)))
    pages[RULES] = templates.get_template("rules.md.jinja").render(spec=spec, groups=groups)
    return {file: re.sub(r"\n{3,}", "\n\n", text).strip() + "\n" for file, text in pages.items()}


def _context(site: Site, capability: str | None) -> dict[str, object]:
    spec, page = site.spec, Page(site, site.files[capability])
    behaviour = spec.behaviour
    routines = behaviour.routines if page.file == site.index else {}
    return {
        "spec": spec,
        "capability": spec.capabilities[capability] if capability else None,
        "page": page,
        "write": Sections(page, Examples(spec), rules.by_subject(spec)),
        "mark": mark,
        "commands": _of(capability, spec.commands.values()),
        "events": _of(capability, spec.events.values()),
        "types": _of(capability, spec.types.values()),
        "contracts": _of(capability, spec.contracts.values()),
        "security": _of(capability, spec.security.values()),
        "webhooks": _of(capability, spec.webhooks.values()),
        "closes": _of(capability, spec.close_codes.values()),
        "rules": _of(capability, behaviour.rules.values()),
        "parameters": _of(capability, behaviour.parameters.values()),
        "links": _of(capability, behaviour.links),
        "cleanup": cleanup.resources(page, _of(capability, behaviour.cleanup)),
        "remembered": rules.remembered(page, _of(capability, behaviour.remember)),
        "routines": {name: phrases.steps(page, steps, routine=True) for name, steps in routines.items()},
    }


def _of(capability: str | None, items: Iterable[T]) -> list[T]:
    return [item for item in items if item.capability == capability]
