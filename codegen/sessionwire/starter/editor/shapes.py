"""The editor's schema for shapes."""

from sessionwire.spec.syntaxes import SYNTAXES
from sessionwire.spec.terms import EFFECTS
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
    wording,
)

DESCRIPTION = of("string number boolean null", "Prose for the docs. `Code spans` are kept.")
_EFFECT = choice("Whether it costs money, or restarts or deletes. The suite then needs `--allow`.", EFFECTS)
_EXPRESSIONS = ["string", "integer", "number", "boolean", "any", "string[]", "string | null", "map<string>"]


def _count(description: str) -> Schema:
    return of("integer", description, minimum=0)


def _shapes(description: str) -> Schema:
    return of("array", description, items=ref("shape"))


_CHECK = {
    **keys(
        {"expr": text("A CEL condition on `self`."), "message": wording("What to say when it is false.")},
        ["expr"],
    ),
    "type": ["string", "object"],
}
_SHAPE = {
    "type": of(
        "string number boolean null array",
        "A type expression: a built-in or named type, `T[]`, `map<T>`, `[A, B]`, `A | B` or a literal.",
        examples=_EXPRESSIONS,
    ),
    "$ref": text("A type from a local JSON Schema, as in `other.json#/$defs/Name`."),
    "fields": table("The fields of an object. A name that ends in `?` may be absent.", ref("shape")),
    "extends": about("A type, or a list of them, whose fields and checks come first.", ref("shape")),
    "omit": one_or_more("Inherited fields to leave out.", text("A field's name.")),
    "partial": flag("Whether inherited fields become optional, and lose their defaults."),
    "filled": flag("Whether inherited fields that have a default become required."),
    "variants": table("The forms of a tagged union, by the value of `discriminator`.", ref("shape")),
    "discriminator": text("The field that tells `variants` apart."),
    "strict": flag("Whether unknown fields are invalid. Otherwise they are valid, and kept."),
    "description": DESCRIPTION,
    "examples": of("array", "Valid values, for the docs and the suite. They are checked on loading."),
    "deprecated": wording("`true`, or the reason."),
    "checks": one_or_more("CEL conditions on `self`, for what JSON Schema cannot say.", _CHECK),
    "const": about("The only valid value.", {}),
    "enum": of("array", "The valid values.", minItems=1),
    "default": about("What an absent field means.", {}),
    "title": wording("A short name, for readers."),
    "$comment": wording("A note for whoever maintains the spec."),
    "format": text("What a string holds, for readers only.", examples=["date-time", "uri", "uuid", "email"]),
    "syntax": choice("What a string must be. Unlike `format`, it is enforced.", SYNTAXES),
    "trimmed": flag("Whether `minLength` and `maxLength` ignore white space at either end."),
    "readOnly": flag("For readers: only the server sets it."),
    "writeOnly": flag("For readers: the server never sends it back."),
    "minLength": _count("The fewest code points in a string."),
    "maxLength": _count("The most code points in a string."),
    "pattern": wording("An ECMA-262 regular expression. It is not anchored."),
    "contentEncoding": text("For readers: how a string encodes bytes.", examples=["base64"]),
    "contentMediaType": text("For readers: the media type of a string's content."),
    "minBytes": _count("The fewest bytes, counting a string in UTF-8."),
    "maxBytes": _count("The most bytes, counting a string in UTF-8."),
    "minimum": of("number", "The least valid number."),
    "maximum": of("number", "The greatest valid number."),
    "exclusiveMinimum": of("number", "A valid number is greater than this."),
    "exclusiveMaximum": of("number", "A valid number is less than this."),
    "multipleOf": of("number", "A valid number is a multiple of this.", exclusiveMinimum=0),
    "minItems": _count("The fewest items in an array."),
    "maxItems": _count("The most items in an array."),
    "uniqueItems": flag("Whether an array's items must all differ."),
    "minProperties": _count("The fewest fields in an object."),
    "maxProperties": _count("The most fields in an object."),
    "properties": table(
        "JSON Schema's way to write `fields`. Each is optional unless `required`.", ref("shape")
    ),
    "required": of("array", "The `properties` that must be present.", items={"type": "string"}),
    "additionalProperties": about("What other fields may hold. `false` is `strict: true`.", ref("shape")),
    "items": about("What an array holds, as in `T[]`.", ref("shape")),
    "prefixItems": _shapes("The items of a tuple, as in `[A, B]`."),
    "anyOf": _shapes("A value fits at least one of these, as in `A | B`."),
    "oneOf": _shapes("A value fits exactly one of these."),
    "allOf": _shapes("A value fits all of these."),
}


def _shape(**more: Schema) -> Schema:
    """A type expression, a tuple written as a list, or a mapping."""
    return {
        **keys(_SHAPE | more),
        "type": ["string", "object", "array", "number", "boolean", "null"],
        "items": ref("shape"),
        "examples": _EXPRESSIONS,
    }


DEFINITIONS = {
    "shape": _shape(),
    "named": _shape(standalone=flag("Whether it is meant for use outside any message, so is not unused.")),
    "message": _shape(
        effect=_EFFECT,
        unpack=text("A field that holds further frames, each taken as if it had come alone."),
        result=about("Under JSON-RPC, the type of the answer. It makes this a request.", ref("shape")),
    ),
    "body": _shape(
        media=choice("How the body is sent.", ["json", "text", "bytes", "multipart"]),
        headers=table("The headers that come with it. A name that ends in `?` may be absent.", ref("shape")),
        stream=about(
            "The type of each server-sent event, for a request that accepts them.",
            _shape(
                id=text("The field whose value is repeated in the `id` line."),
                event=text("The field whose value is repeated in the `event` line."),
            ),
        ),
    ),
}

TRANSPORT = keys(
    {
        "kind": choice(
            "What carries the frames. The default is `websocket`.", ["websocket", "stdio", "unix", "tcp"]
        ),
        "also": one_or_more(
            "Sockets that carry the same frames as the WebSocket.",
            choice("A kind of socket.", ["unix", "tcp"]),
        ),
        "path": text("The WebSocket's path. The default is `/`.", pattern=r"^/\S*$"),
        "subprotocol": text("The WebSocket's subprotocol."),
        "discriminator": text("The field that holds a message's tag. The default is `type`."),
        "encoding": choice("How a frame is written. The default is `json`.", ["json", "cbor"]),
        "framing": choice("How a byte stream is cut into frames.", ["newline", "length_prefix"]),
        "envelope": choice("Wrap every message in JSON-RPC 2.0.", ["jsonrpc"]),
        "max_frame_bytes": of("integer", "The size of the largest frame.", minimum=1),
    }
)
_CAPABILITY = keys(
    {
        "description": DESCRIPTION,
        "required": flag("Whether every implementation must have it."),
        "transport": about(
            "A transport of its own. It makes this an endpoint, with its own messages and types.", TRANSPORT
        ),
    }
)
_CLOSE_CODE = keys(
    {
        "name": wording("The code's name in generated code."),
        "description": DESCRIPTION,
        "retry": flag("Whether a client should reconnect."),
        "anytime": flag("Whether the server may use it unprovoked."),
    },
    ["name"],
)
_TRAIT_NAME = text("The name of a trait.")
_SHARED = {
    "description": DESCRIPTION,
    "uses": one_or_more("Traits whose parts come first.", _TRAIT_NAME),
    "security": text("The kind of token that is needed, or `none`."),
    "scope": text("The scope that the token must have."),
    "effect": {**_EFFECT, "enum": [*EFFECTS, "none"]},
    "params": table("Those named in the path go there, and the others in the query.", ref("shape")),
    "headers": table("The request's headers. A name that ends in `?` may be absent.", ref("shape")),
    "success_headers": table("Headers of each response from 200 to 299.", ref("shape")),
    "responses": table(
        "For each status, a type, a mapping or `empty`.",
        ref("body"),
        propertyNames={"pattern": "^[1-5][0-9]{2}$"},
    ),
}
_TRAIT = keys({**_SHARED, "prefix": text("What the path starts with, as in `/orgs/{org}`.", pattern="^/")})
_CONTRACT = keys(
    {
        "http": text("A method and a path, as in `GET /history/{symbol}`."),
        **_SHARED,
        "body": about("The request's body.", ref("body")),
        "under": of(
            "string array object",
            "Traits, each of which makes a contract `NAME_TRAIT`; or a mapping, which makes `NAME_KEY`.",
            items=_TRAIT_NAME,
            additionalProperties={**_TRAIT, "type": ["string", "object"]},
        ),
    },
    ["http"],
) | {"anyOf": [{"required": [name]} for name in ("responses", "uses", "under")]}
_SECURITY = keys(
    {
        "description": DESCRIPTION,
        "scopes": table("What a token may be allowed, each with its description.", DESCRIPTION),
        "unauthenticated": of("integer", "The status for no valid token: 401.", minimum=400, maximum=499),
        "forbidden": of("integer", "The status for a missing scope: 403.", minimum=400, maximum=499),
        "optional": flag("Whether a server may admit a request with no `Authorization` at all."),
    }
)
_WEBHOOK = keys(
    {
        "description": DESCRIPTION,
        "headers": _SHARED["headers"],
        "body": about("The JSON that is posted.", ref("body")),
        "form_field": text("The body may instead be a URL-encoded form with the JSON in this field."),
    },
    ["body"],
)

SECTIONS = {
    "capabilities": table("Named parts of the protocol.", _CAPABILITY),
    "types": table("Named types, for fields to use.", ref("named")),
    "commands": table("What a client sends, by the value of the tag.", ref("message")),
    "events": table("What a server sends, by the value of the tag.", ref("message")),
    "close_codes": table(
        "Why a connection may be closed, by code.", _CLOSE_CODE, propertyNames={"pattern": "^[1-4][0-9]{3}$"}
    ),
    "contracts": table("HTTP requests, by name.", _CONTRACT),
    "traits": table("What several contracts share, by name.", _TRAIT),
    "security": table("Kinds of bearer token, by name.", _SECURITY),
    "webhooks": table("Requests that the server sends, by name.", _WEBHOOK),
}
