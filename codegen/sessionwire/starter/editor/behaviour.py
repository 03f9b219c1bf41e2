"""The editor's schema for behaviour."""

from collections.abc import Iterable

from sessionwire.spec.read.behaviour.cleanup import UNDO_KEYS
from sessionwire.spec.read.behaviour.models import CLAUSE_KEYS
from sessionwire.spec.read.contracts import METHODS
from sessionwire.spec.terms import EFFECTS, LEVELS, SIDES
from sessionwire.starter.editor.parts import (
    Schema,
    about,
    choice,
    flag,
    keys,
    of,
    one_or_more,
    ref,
    table,
    text,
)

_STRING = {"type": "string"}
_PERMISSION = ("allowed", "forbidden")
_DESCRIPTION = text("Prose for the docs.")
_TEXT = text("The rule in one sentence.")
_STANDING = {
    "level": choice("Whether breaking it fails a run. The default is `MUST`, which does.", LEVELS),
    "needs": one_or_more(
        "Effects or parameters without which the rule is skipped.", {**_STRING, "examples": list(EFFECTS)}
    ),
}


def _pattern(description: str) -> Schema:
    return text(f"{description} A pattern, such as `a | b`, `a to b`, `a where CEL` or `close 4400`.")


def _duration(description: str) -> Schema:
    return of(
        "string number",
        f"{description} A duration, such as `500ms`, `5s`, `2m` or `${{params.timeout}}`.",
        pattern=r"^(\$\{|\d+(\.\d+)? ?(ms|s|m)$)",
    )


def _condition(description: str) -> Schema:
    return of("string boolean", f"{description} A CEL condition.")


def _values(description: str) -> Schema:
    return of("object null", f"{description} `${{...}}` is a hole for CEL.")


def _one_kind(kinds: dict[str, Schema], also: Iterable[str] = ()) -> Schema:
    """A mapping whose other keys depend on which one of these it has.

    The keys of all kinds are offered until then, and a misspelt one is marked where it stands.
    """
    offered = {key: value for kind in kinds.values() for key, value in kind["properties"].items()}
    return {
        **keys(offered, also),
        "type": "object",
        "anyOf": [{"required": [name]} for name in kinds],
        "dependencies": kinds,
    }


def _step(verb: str, subject: Schema, *others: str) -> Schema:
    return keys({verb: subject, **{key: _STEP_KEYS[key] for key in ("conn", *others)}}, [verb])


_STATUS = {"type": "integer", "minimum": 200, "maximum": 599}
_STEP_KEYS = {
    "token": text("The bearer token, or `none`. The default is under `credentials`."),
    "method": choice("Another method on the contract's path. Only this step judges the answer.", METHODS),
    "headers": _values("Request headers."),
    "raw": text("The body's exact text."),
    "gets": one_or_more("Demand this status, or one of these.", _STATUS),
    "assuming": one_or_more("Give the scenario up unless the status is one of these.", _STATUS),
    "stream": flag("Whether to ask for server-sent events, which `next` then reads."),
    "where": _condition("Only what meets this counts. It is `reply` here."),
    "answers": one_or_more("Statuses for the coming deliveries. The last one repeats.", _STATUS),
    "conn": text("The connection, which opens on first use. The default is `a`."),
    "with": _values("Fields for a command or request, or named values for a routine."),
    "wait": flag("Whether to wait for the reply. The default is `true`."),
    "as": text("A name for this step's frame."),
    "within": _duration("The deadline."),
    "for": _duration("How long to listen before the barrier."),
    "since": text("Look at frames since the step that has this `as`."),
    "steps": about("Steps with the messages and routines of the spec's own socket.", ref("steps")),
    "unless": _pattern("Give the scenario up if this comes first."),
}
_WAITING = ("within", "since", "unless", "as")
_STEP = _one_kind(
    {
        "send": _step("send", text("Send this command. Its answer becomes `reply`."), "with", "wait", "as"),
        "call": _step(
            "call",
            text("Make this contract's request. Its answer becomes `reply`."),
            *("method", "with", "token", "headers", "raw", "gets", "assuming", "wait", "stream", "as"),
        ),
        "next": _step(
            "next", text("Demand more from this receiver, stream or call."), "where", "within", "as"
        ),
        "none": _step("none", text("Demand no more from this receiver, stream or call."), "where", "for"),
        "receiver": _step("receiver", text("Receive webhooks, under this name, at its `url`."), "answers"),
        "expect": _step("expect", _pattern("Demand this frame."), *_WAITING),
        "await": _step("await", _pattern("Wait for this frame, or give the scenario up."), *_WAITING),
        "never": _step("never", _pattern("Demand that no such frame has come."), "for", "since"),
        "assert": _step("assert", _condition("Demand this.")),
        "assume": _step("assume", _condition("Give the scenario up unless this holds.")),
        "let": _step("let", _values("Name some values.")),
        "do": _step("do", text("Run this routine."), "with"),
        "drop": _step("drop", choice("End the connection.", ["cleanly", "abruptly"])),
        "pause": _step("pause", _duration("Wait.")),
        "restart": _step("restart", choice("Stop the server, and start it again.", ["cleanly", "abruptly"])),
        "via": _step("via", text("Run `steps` on the socket that this capability shares."), "steps"),
    }
)

_REMEMBERED = of(
    "object null",
    "For each pattern, what the value becomes. The first that matches a frame applies.",
    properties={"initially": about("The value until a frame sets it. The default is null.", {})},
)
_RULE = {"text": _TEXT, "binds": choice("The side that must keep the rule.", SIDES), **_STANDING}
_PER = about("Judge apart for each value of this, as in `${frame.id}`.", {})
_FLOW_STATE = table(
    "For each pattern, the next state.",
    _STRING,
    properties={"within": _duration("How soon it must be left.")},
)
_CLAUSE_KEYS = {
    "set": _pattern("The frames that give a key its `value`."),
    "remove": _pattern("The frames after which a key does not exist."),
    "report": _pattern("The frames whose `value` must be the key's."),
    "list": _pattern("The frames that must list exactly the keys that exist."),
    "put": _pattern("The frames that put a `value` in the key's queue."),
    "take": _pattern("The frames whose `value` must be next in the key's queue."),
    "start": _pattern("The frames that show a queue to be new, and empty."),
    "forget": _pattern("The frames after which a key is no longer judged."),
    "due": _pattern("The frames after which their connection must be sent each change."),
    "per": about("The key. The default is the rule's `per`.", {}),
    "each": about("A list. The clause applies once to each `item`.", {}),
    "value": about("The value, as in `${frame.name}`.", {}),
    "fresh": _condition("Whether the event is as recent as the command that its connection is waiting on."),
    "filter": _condition("Which `key` and `value` belong in the listing."),
    "complete": _condition("Whether the listing is whole, and not one page. The default is `true`."),
    "ordered": _condition("Whether it must come out before what is put later. The default is `true`."),
    "id": about("What tells items apart, where several readers are each shown all of them.", {}),
    "joined": text("The text between several items that come out as one."),
    "until": _pattern("The frame after which the connection is owed nothing more."),
    "within": _duration("The deadline."),
}
_CLAUSE = _one_kind(
    {
        verb: keys({key: _CLAUSE_KEYS[key] for key in (verb, *required, *optional)}, [verb, *required])
        for verb, (required, optional) in CLAUSE_KEYS.items()
    }
)
_RULE_KINDS = {
    "assert": keys(
        {
            **_RULE,
            "on": _pattern("The frames to judge."),
            "assert": _condition("What holds for each of them."),
            "per": _PER,
            "remember": table("Values for this rule alone.", _REMEMBERED),
        },
        ["on"],
    ),
    "flow": keys(
        {
            **_RULE,
            "flow": table("A state machine. Each key starts in the first state.", _FLOW_STATE),
            "per": _PER,
            "reset": _pattern("Forget every key on this frame."),
        }
    ),
    "model": keys(
        {
            **_RULE,
            "model": of("array", "State that all connections share, as a list of clauses.", items=_CLAUSE),
            "per": _PER,
            "initially": about("The value of a key that nothing has set. Null means that there is none.", {}),
        }
    ),
    "scenario": keys(
        {
            **_RULE,
            "scenario": about("Steps for the suite to play.", ref("steps")),
            "given": table("Named values that the suite generates.", ref("shape")),
            "after_every_plan": flag("Whether to play it at the end of each random plan too."),
        }
    ),
    "python": keys({**_RULE, "python": text("A function in the module that `--python-rules` names.")}),
}

_PARAMETER = keys(
    {
        "description": _DESCRIPTION,
        "type": about("Its type. The default is `string`.", ref("shape")),
        "default": about("Its value unless `--set` gives one.", {}),
        "secret": flag("Whether to mask it in reports."),
        "check_only": flag("Whether it has no value in `verify` and `watch`."),
    }
)
_REPLY = keys(
    {
        "to": _pattern("The requests."),
        "by": _pattern("The frame that answers each."),
        "match": text("The field that both carry. Without one, replies come in order."),
        "within": {
            **_duration("The deadline, or one for each pattern."),
            "type": ["string", "number", "object"],
            "additionalProperties": _duration("The deadline for these requests."),
        },
        "unasked": choice("Whether the reply may also be sent with no request.", _PERMISSION),
        "suite_answers": _values("For each pattern of the server's requests, the suite's own reply."),
        **_STANDING,
    },
    ["to", "by"],
)
_GETS = one_or_more("What the server then sends: a pattern, or several in order.", _STRING)
_TIMEOUT = keys(
    {"after": _duration("How long the state may last."), "gets": _GETS, "text": _TEXT, **_STANDING},
    ["after", "gets"],
)
_STATE = keys(
    {
        "description": _DESCRIPTION,
        "on": table("For each pattern, the next state.", _STRING),
        "commands": one_or_more("What the client may send here. The default is anything.", _STRING),
        "events": one_or_more("What the server may send here. The default is anything.", _STRING),
        "timeout": about("What a connection gets for staying here too long.", _TIMEOUT),
    }
)
_REFUSAL = keys(
    {
        "when": _pattern("The wrong frame, or `malformed`."),
        "in": one_or_more("The states in which this applies. The default is all.", _STRING),
        "gets": _GETS,
        "may_get": one_or_more("What the server may send, but need not.", _STRING),
        "text": _TEXT,
        **_STANDING,
    },
    ["when"],
)
_CONNECTION = keys(
    {
        "states": table("The connection's states. It starts in the first.", _STATE),
        "refusals": table("What a wrong frame gets. The first that applies is due.", _REFUSAL),
        "barrier": text("A harmless command whose reply shows that nothing else is on its way."),
        "other_closes": choice("Whether the server may close with an undeclared code.", _PERMISSION),
        "extensions": text("A regular expression for undeclared tags that are no fault."),
    }
)
_LOG = keys(
    {
        "description": _DESCRIPTION,
        "entries": _pattern("The events that make up the log."),
        "position": text("The field that numbers them."),
        "stream": text("The field of the resume command that names the stream."),
        "resume": text("The command that starts reading."),
        "after": text("Its field for the last position that the reader has."),
        "start": of("integer", "The `after` that asks for everything. The default is 0."),
        "opened": _pattern("The event that marks where a new stream begins."),
        "caught_up": _pattern("The event that follows the last stored entry."),
        "leave": _pattern("The frame after which a reader is owed nothing more."),
        "durable": flag("Whether entries survive a restart."),
        **_STANDING,
    },
    ["entries", "position", "resume", "after"],
)
_MINT = keys(
    {
        "call": text("The contract."),
        "with": _values("Its fields. `scopes` is the list that the token is to have."),
        "token": text("Where the token is, as in `${reply.body.token}`."),
    },
    ["call", "token"],
)
_CREDENTIALS = keys(
    {
        "default": text("The token of every call that names none, as in `${params.token}`."),
        "secrets": one_or_more("Body fields whose values are masked in reports.", _STRING),
        "mint": about("How to make a token with some scopes only.", _MINT),
        "implies": table("Scopes that include others.", one_or_more("Those that it includes.", _STRING)),
    }
)
_UNDO_KEYS = {
    "send": text("The command that removes it."),
    "call": text("The contract that removes it."),
    "with": _values("Its fields, from the answer that made the thing."),
    "token": text("The bearer token. The default is under `credentials`."),
    "done": _condition("Whether `reply` says that it worked. For a call, the default is any 2xx."),
    "gone": _condition("Whether `reply` says that the thing was gone already."),
}
_UNDO = _one_kind(
    {
        verb: keys({key: _UNDO_KEYS[key] for key in (verb, *others)}, [verb])
        for verb, others in UNDO_KEYS.items()
    }
)
_RESOURCE = keys(
    {
        "description": _DESCRIPTION,
        "made": _pattern("The reply or HTTP answer which shows that the suite has made one."),
        "undo": about("How to remove it. Without this, the report counts it as left behind.", _UNDO),
        "moved": table(
            "For each answer that renames it, what changes in `with`.",
            _values("The new values. `thing` has the present ones."),
        ),
    },
    ["made"],
)

DEFINITIONS = {"steps": {"type": "array", "items": _STEP}}
SECTIONS = {
    "parameters": table("What only a server's owner knows, given with `--set`.", _PARAMETER),
    "patience": _duration("The deadline for whatever a rule demands without one of its own."),
    "remember": table("Values kept for each connection, for rules and links to use.", _REMEMBERED),
    "links": _values("For `COMMAND.field` or `*.field`, a valid value or a list of choices."),
    "replies": table("Which frame answers which, matched by what, and how soon.", _REPLY),
    "connection": about("The connection's states, and what a wrong frame gets.", _CONNECTION),
    "logs": table("Numbered streams that can be resumed, and are the same for every reader.", _LOG),
    "credentials": table("For each `security`, how the suite comes by its tokens.", _CREDENTIALS),
    "cleanup": table("What the suite makes on a server, and how it removes each thing.", _RESOURCE),
    "routines": table("Steps that several scenarios share.", ref("steps")),
    "rules": table(
        "Invariants, flows, models, scenarios and Python rules, by id.", _one_kind(_RULE_KINDS, ["text"])
    ),
}
