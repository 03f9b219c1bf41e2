"""Tokens and scopes, in words."""

from sessionwire.emit.docs.markdown import blocks, code, sentences, table
from sessionwire.emit.docs.site import Page
from sessionwire.spec.model import Contract, Security


def needed(page: Page, contract: Contract) -> str:
    if contract.security is None:
        return ""
    scope = f"with the scope {code(contract.scope)}" if contract.scope else "with any scopes"
    return f"**Needs** {page.link('security', contract.security.name)}, {scope}."


def scheme(page: Page, security: Security) -> str:
    users = [one for one in page.site.spec.contracts.values() if one.security == security]

    def opened_by(scope: str | None) -> str:
        return page.links("contract", (one.name for one in users if one.scope == scope), "and")

    rows = [[code(name), page.prose(about), opened_by(name)] for name, about in security.scopes.items()]
    return blocks(
        page.paragraphs(security.description),
        sentences(
            "Sent as `Authorization: Bearer TOKEN`.",
            f"No token, or an unknown one, gets {security.unauthenticated}.",
            f"A token without the contract's scope gets {security.forbidden}." if rows else "",
            "A server may admit a request that has no `Authorization` at all." if security.optional else "",
        ),
        table(("Scope", "Description", "Needed by"), rows),
    )
