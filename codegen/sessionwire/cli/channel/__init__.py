"""`sessionwire channel`: a client of the `channel` capability, on any server that has it."""

import sys
from typing import Annotated, Any

import typer

from sessionwire.cli.common import FINDINGS, fail

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

DEFAULT_URL = "ws://127.0.0.1:4319/"
_MAX_INPUT_BYTES = 64 * 1024

Url = Annotated[
    str, typer.Option(envvar="SESSIONWIRE_URL", help="The server. Its token is SESSIONWIRE_TOKEN.")
]
Channel = Annotated[str, typer.Argument(metavar="CHANNEL", help="The id that `open` printed.")]
Member = Annotated[str, typer.Option("--as", metavar="NAME", help="The member who speaks.")]


def _names(help: str, metavar: str = "NAME") -> Any:
    return typer.Option(metavar=metavar, help=f"{help} Repeatable.", default_factory=list, show_default=False)


@app.callback()
def _channel() -> None:
    """Chat in a channel of fixed members, people and agents."""


@app.command("open")
def open_(
    speaker: Annotated[list[str], _names("A member who may post.")],
    listener: Annotated[list[str], _names("A member who may not.")],
    agent: Annotated[list[str], _names("A session's agent. Default: a new session.", "NAME[=SESSION]")],
    unverified: Annotated[list[str], _names("Mark this member as one for whom nothing vouches.")],
    org: Annotated[str, typer.Option(help="Whose channel it is.")] = "local",
    max_bytes: Annotated[int | None, typer.Option(help="Its capacity. Default and most: 64 MiB.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Make a channel, and print its id."""
    from sessionwire.cli.channel import calls

    members: list[dict[str, Any]] = [{"name": name, "can": "speak"} for name in speaker]
    members += [{"name": name, "can": "listen"} for name in listener]
    for name, given, session in (each.partition("=") for each in agent):
        members.append({"name": name, "can": "speak", "session": session if given else None})
    if not members:
        fail("a channel needs a member: give --speaker, --listener or --agent")
    if strangers := set(unverified) - {member["name"] for member in members}:
        fail(f"--unverified {min(strangers)!r} names no member")
    members = [
        member | {"unverified": True} if member["name"] in unverified else member for member in members
    ]
    typer.echo(calls.run(url, lambda client: calls.open_channel(client, org, members, max_bytes)))


@app.command()
def post(
    channel: Channel,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - for standard input.")],
    member: Member,
    note: Annotated[bool, typer.Option("--note", help="It is about the chat, and not for agents.")] = False,
    answers: Annotated[str | None, typer.Option(metavar="ID", help="The message that it finishes.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Post a message, and print its id."""
    from sessionwire.cli.channel import calls

    if text == "-":
        given = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
        if len(given) > _MAX_INPUT_BYTES:
            fail(f"a message has at most {_MAX_INPUT_BYTES} bytes, and standard input has more")
        try:
            text = given.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            fail(f"standard input is not UTF-8, at byte {error.start}")
    posted = calls.run(
        url, lambda client: calls.post(client, channel, member, text, note=note, answers=answers)
    )
    typer.echo(posted.id)


@app.command()
def read(
    channel: Channel,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on with each new message.")] = False,
    after: Annotated[int, typer.Option(min=0, metavar="N", help="Begin after this message's number.")] = 0,
    json: Annotated[bool, typer.Option("--json", help="Print each message's frame, exactly.")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Print a channel's messages, made safe for a terminal."""
    from sessionwire.cli.channel import calls

    calls.run(url, lambda client: calls.read(client, channel, after, follow=follow, as_json=json))


@app.command()
def bridge(
    channel: Channel,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The program to run.")],
    member: Member,
    after: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Give it stored messages past this number too.")
    ] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Run a program on a pseudo-terminal as a member, until it ends. Exit status 1 if it failed."""
    from sessionwire.cli.channel import bridging, calls

    if not calls.run(url, lambda client: bridging.bridge(client, channel, member, command, after)):
        raise typer.Exit(FINDINGS)
