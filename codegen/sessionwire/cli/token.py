"""`sessionwire token`."""

import json
from typing import Annotated, Any

import typer

from sessionwire.cli.common import fail
from sessionwire.cli.store import Store

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

AsJson = Annotated[bool, typer.Option("--json", help="Print what the API would answer.")]
_FLAGS = {
    "holder": "HOLDER",
    "scopes": "--scope",
    "repos": "--repo",
    "grants": "--grant",
    "note": "--note",
    "expires_in": "--days",
    "id": "ID",
}


@app.callback()
def _token() -> None:
    """Make, list and revoke tokens for the platform's API. The server may be running."""


@app.command()
def create(
    holder: Annotated[str, typer.Argument(metavar="HOLDER", help="A person, or an agent as person/label.")],
    scope: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="May be repeated. Default: all; for an agent, those of its grants."
        ),
    ] = None,
    repo: Annotated[
        list[str] | None, typer.Option(metavar="OWNER/NAME", help="May be repeated. Default: any repository.")
    ] = None,
    grant: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For an agent. May be repeated.")
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What the token is for.")] = None,
    days: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=3650, help="How long it lasts. Default: until revoked."),
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print its secret, which cannot be shown again. A new name makes its holder."""
    given = {"holder": holder, "scopes": scope, "repos": repo, "grants": grant, "note": note}
    body = {name: value for name, value in (given | {"expires_in": days and days * 86400}).items() if value}
    made = _run("create_token", store, body=body | {"holder": holder})
    if not as_json:
        typer.echo(f"made token {made['id']} for {made['holder']}, with {_powers(made)}", err=True)
    typer.echo(json.dumps(made) if as_json else made["token"])


@app.command("list")
def list_(store: Store = None, as_json: AsJson = False) -> None:
    """List the live tokens, oldest first."""
    tokens = _run("list_tokens", store)
    if as_json:
        typer.echo(json.dumps(tokens))
        return
    if not tokens:
        typer.echo("there are no tokens", err=True)
    width = max((len(token["holder"]) for token in tokens), default=0)
    for token in tokens:
        note = f"  {token['note']!r}" if token["note"] else ""
        typer.echo(f"{token['id']}  {token['holder']:{width}}  {_powers(token)}{note}")


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `sessionwire token list` shows it.")],
    store: Store = None,
) -> None:
    """Revoke a token, and every token that was made with it."""
    for revoked in _run("revoke_token", store, params={"id": id})["revoked"]:
        typer.echo(f"revoked {revoked}")


def _powers(token: dict[str, Any]) -> str:
    text = "every scope" if token["scopes"] is None else " ".join(token["scopes"]) or "no scope"
    if token["repos"] is not None:
        text += f" on {' '.join(token['repos']) or 'no repository'}"
    if token["grants"]:
        text += f", granted {' '.join(token['grants'])}"
    return f"{text}, until {token['expires_at']}" if token["expires_at"] else text


def _run(name: str, store: str | None, params: dict[str, str] | None = None, body: object = None) -> Any:
    from sessionwire_protocol.contracts import CONTRACTS
    from sessionwire_server import StartupError
    from sessionwire_server.daemon.config import read_settings
    from sessionwire_server.platform import ApiError, inputs, offline, tokens

    contract = CONTRACTS[name]
    try:
        result = offline.as_owner(
            read_settings({} if store is None else {"store": store}),
            tokens.AREA.operations[name].work,
            params=inputs.storable(params),
            body=inputs.read_body(contract, body),
        )
    except StartupError as error:
        fail(str(error))
    except ApiError as error:
        problem = next(iter(error.problems), None)
        fail(f"{_FLAGS[problem.field.split('.')[0]]}: {problem.message}" if problem else str(error))
    content = contract.responses[min(contract.responses)]
    return content and content.dump(result)
