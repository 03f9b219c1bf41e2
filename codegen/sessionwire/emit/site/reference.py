"""A spec's pages: its Markdown docs, rendered, with a diagram for each state machine, model and scenario."""

import re

from sessionwire.emit import docs
from sessionwire.emit.docs.site import INDEX, RULES, Page, Site, anchor
from sessionwire.emit.site import models, states
from sessionwire.emit.site.document import Chapter
from sessionwire.emit.site.render import Renderer
from sessionwire.emit.site.sequence import Sequence
from sessionwire.spec.behaviour import Flow, Scenario
from sessionwire.spec.model import Spec
from sessionwire.spec.state_model import StateModel


def reference(spec: Spec, folder: str) -> Chapter:
    site = Site(spec)
    documents = []
    for file, source in docs.emit(spec).items():
        renderer = Renderer(link=_as_html)
        document = renderer.document(
            folder + _as_html(file), source, _figures(Page(site.site_of(file), file), renderer)
        )
        document.label = {INDEX: "Overview", RULES: "All rules"}.get(file, document.title)
        document.searched = file != RULES  # Each rule is found where it is defined.
        documents.append(document)
    return Chapter(f"{spec.name} {spec.version}", documents)


def _as_html(link: str) -> str:
    return re.sub(r"^([^#]*)\.md(?=#|$)", r"\1.html", link)


def _figures(page: Page, renderer: Renderer) -> dict[str, str]:
    spec = page.site.spec
    figures = {}
    if page.file == page.site.index:
        figures["connection"] = states.of_connection(spec.behaviour.connection)
        for name, steps in spec.behaviour.routines.items():
            figures[anchor("routine", name)] = Sequence(page, renderer, steps).html()
    for rule in spec.behaviour.rules.values():
        if page.site.homes["rule", rule.id] != page.file:
            continue
        if isinstance(rule.definition, Flow):
            figures[anchor("rule", rule.id)] = states.of_flow(rule.definition)
        elif isinstance(rule.definition, StateModel):
            figures[anchor("rule", rule.id)] = models.of_model(rule.definition)
        elif isinstance(rule.definition, Scenario):
            figures[anchor("rule", rule.id)] = Sequence(page, renderer, rule.definition.steps).html()
    return figures
