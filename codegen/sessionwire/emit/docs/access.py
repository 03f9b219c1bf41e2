"""Tokens and scopes, in words."""

from sessionwire.emit.docs.markdown import blocks, code, sentences, series, table
from sessionwire.emit.docs.phrases import assignments, template
from sessionwire.emit.docs.site import Page
from sessionwire.spec.behaviour import Credentials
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
        _credentials(page, page.site.spec.behaviour.credentials.get(security.name, Credentials())),
    )


def _credentials(page: Page, given: Credentials) -> str:
    def listed(names: frozenset[str]) -> str:
        return series(map(code, sorted(names)), "and")

    minting = ""
    if given.mint and given.minted:
        values = f" with {assignments(given.mint.values)}" if given.mint.values.source else ""
        request = page.link("contract", given.mint.contract) + values
        token = template(given.minted)
        minting = f"For a token with some `scopes`, the suite requests {request}, and reads {token}."
    return sentences(
        *(f"The scope {code(name)} includes {listed(more)}." for name, more in given.implies.items() if more),
        f"Unless a step names a token, the suite sends {template(given.default)}." if given.default else "",
        minting,
        f"Reports mask the body fields named {listed(given.secrets)}." if given.secrets else "",
    )
