"""Changes to who may call a contract."""

from collections.abc import Iterator

from sessionwire.spec.diff.changes import BOTH, SAFE, Change, paired
from sessionwire.spec.model import Contract, Spec
from sessionwire.spec.terms import Side


def scheme_changes(old: Spec, new: Spec) -> Iterator[Change]:
    for name, was, now in paired(old.security, new.security):
        if not (was and now):
            continue
        if (was.unauthenticated, was.forbidden) != (now.unauthenticated, now.forbidden):
            message = f"`{name}` now refuses with {now.unauthenticated} and {now.forbidden}"
            yield Change(BOTH, now.at, "security-changed", message)
        if was.optional != now.optional:
            message = f"a server may {'now' if now.optional else 'no longer'} do without `{name}`"
            yield Change(BOTH if was.optional else SAFE, now.at, "security-changed", message)


def access_changes(was: Contract, now: Contract) -> Iterator[Change]:
    """Asking for more breaks clients, and servers that do not ask. Asking for less breaks those that do."""
    if _demand(was) != _demand(now):
        is_looser = now.security is None or (now.scope is None and _demand(was)[0] == _demand(now)[0])
        breaks: tuple[Side, ...] = ("server",) if is_looser else BOTH
        message = f"`{now.name}` needed {_in_words(was)}, and needs {_in_words(now)}"
        yield Change(breaks, now.at, "access-changed", message)


def _demand(contract: Contract) -> tuple[str | None, str | None]:
    return contract.security.name if contract.security else None, contract.scope


def _in_words(contract: Contract) -> str:
    if contract.security is None:
        return "no token"
    return f"`{contract.security.name}`" + (f" with the scope `{contract.scope}`" if contract.scope else "")
