"""Each kind of mistake, with its place, its code and the words that say what to change."""

import pytest

from tests.spec.writing import HEADER, problems_of, write_spec

CONTRACT = "contracts:\n  c:\n    responses: {200: empty}\n"

CASES = [
    # YAML
    ("types:\n  A: {fields: { tags: string[] }}", "2:29 yaml-syntax", 'quote the type: "string[]"'),
    ("types:\n  A: 'a' | 'b'", "2:12 yaml-syntax", "quote the whole type"),
    ("description: note: this", "1:18 yaml-syntax", "needs quotes"),
    ("description: `a` is", "1:14 yaml-syntax", "starts with `"),
    ("types:\n\tA: string", "2:1 yaml-syntax", "spaces, not tabs"),
    ("```yaml", "1:1 yaml-syntax", "Markdown fence"),
    ("x-a: 1\ndescription:\xa0a", "2:13 yaml-syntax", "no-break space"),
    ("types:\n  A: {type: number, minimum: '0'}", "2:30 wrong-kind", "found the text `0`"),
    ("description: a\x00b", "1:15 yaml-syntax", "does not allow this character"),
    ("types:\n  A: string\n  A: integer", "3:3 duplicate-key", "spec.yaml:2:3"),
    ("close_codes:\n  4000: {name: a}\n  '4000': {name: b}", "3:3 duplicate-key", "already given"),
    ("description: !secret a", "1:14 yaml-tag", "quote the text"),
    ("types: *gone", "1:8 unknown-alias", "&gone"),
    ("types: &a {A: *a}", "1:15 alias-cycle", "inside its own anchor"),
    ("types: {}\n---", "3:1 many-documents", "file of its own"),
    ("types:\n  A: {type: number, maximum: .inf}", "2:30 bad-number", ".inf"),
    ("types:\n  [a]: string", "2:3 wrong-kind", "a key must be text"),
    # The top level
    ("comands: {}", "1:1 unknown-key", "did you mean `commands`?"),
    ("types: [A]", "1:8 wrong-kind", "expected a mapping"),
    ("capability: cor\ncapabilities: {core: {}}", "1:13 unknown-capability", "did you mean `core`?"),
    ("capabilities: {../up: {}}", "1:16 bad-name", "a letter"),
    ("discovery: here", "1:12 bad-value", "starts with `/`"),
    ("transport: {kind: websockets}", "1:19 unknown-value", "did you mean `websocket`?"),
    ("transport: {kind: stdio, subprotocol: a}", "1:39 misplaced-key", "only a WebSocket"),
    ("transport: {framing: newline}", "1:22 misplaced-key", "drop `framing`"),
    ("transport: {kind: tcp, encoding: cbor, framing: newline}", "1:49 conflicting-keys", "length_prefix"),
    ("transport: {envelope: jsonrpc, discriminator: op}", "1:47 conflicting-keys", "`method`"),
    # Type expressions
    ("types:\n  Price: string\n  A: string | Prise[]", "3:15 unknown-type", "did you mean `Price`?"),
    ('types:\n  A: "map<int>"', "2:11 unknown-type", "did you mean `integer`?"),
    ("types:\n  A: 'text'", "2:7 unknown-type", "\"'text'\""),
    ("types:\n  A: string?", "2:6 unknown-type", "after the field's name"),
    ("events: {tick: {}}\ntypes:\n  A: events.tock", "3:6 unknown-type", "`events.tick`"),
    ("types:\n  A: (string | null", "2:20 bad-type", "expected `)`"),
    ("types:\n  A: string |", "2:14 bad-type", "expected a type"),
    ("types:\n  A: map<string, integer>", "2:16 bad-type", "write `map<T>`"),
    ("types:\n  A: " + "(" * 20 + "string" + ")" * 20, "2:6 too-deep", "16 levels"),
    ("types:\n  A:\n    fields:\n      x:", "4:9 missing-type", "missing"),
    ("types:\n  A: [string]", "2:6 ambiguous-type", "`T[]`"),
    ("types:\n  A: {type: [string, 'null']}", "2:13 ambiguous-type", "`T | null`"),
    ("types:\n  string: integer", "2:3 reserved-name", "built in"),
    ("types:\n  a.b: integer", "2:3 bad-name", "a type's name"),
    ("types:\n  A: B\n  B: A | null", "2:6 type-cycle", "A → B → A"),
    ("types:\n  A: {extends: B}\n  B: {extends: A}", "3:16 type-cycle", "A → B → A"),
    # Shapes
    ("types:\n  A: {feilds: {}}", "2:7 unknown-key", "did you mean `fields`?"),
    ("types:\n  A: {type: string, maxlength: 1}", "2:21 unknown-key", "did you mean `maxLength`?"),
    ("types:\n  A: {description: a}", "2:6 missing-key", "`type`, `fields`"),
    ("types:\n  A: {type: string, not: {}}", "2:21 unsupported-keyword", "`checks`"),
    ("types:\n  A: {type: string, fields: {}}", "2:13 conflicting-keys", "use `extends`"),
    ("types:\n  A: {type: {const: a}}", "2:13 wrong-kind", "goes in `fields`"),
    ("types:\n  A: {type: string, minimum: 1}", "2:30 misplaced-keyword", "no effect"),
    ("types:\n  A: {type: string, minLength: -1}", "2:32 bad-value", "zero or more"),
    ("types:\n  A: {type: number, multipleOf: 0}", "2:33 bad-value", "above zero"),
    ("types:\n  A: {type: integer, minimum: 2, maximum: 1}", "2:43 empty-range", "no value fits"),
    ("types:\n  A: {enum: []}", "2:13 bad-value", "at least one"),
    ("types:\n  A: {type: string, enum: [a, 1]}", "2:31 bad-value", "of type integer"),
    ("types:\n  A: {type: string, pattern: (}", "2:30 bad-pattern", "ECMA-262"),
    ("types:\n  A: {type: integer, default: a}", "2:31 bad-default", "must be an integer"),
    ("types:\n  A: {fields: {x: string}, examples: [{x: 1}]}", "2:39 bad-example", "x: must be a string"),
    ("types:\n  A: {fields: {x: string, x?: string}}", "2:27 duplicate-key", "`x`"),
    ("types:\n  A: string\n  B: {extends: A}", "3:16 not-a-record", "`A` must be"),
    ("types:\n  A: {type: string, checks: [self ==]}", "2:30 bad-check", "not valid CEL"),
    ("types:\n  A: {type: string, checks: [1 == 1]}", "2:30 bad-check", "`self`"),
    ("types:\n  A: {type: string, checks: [self == other]}", "2:30 bad-check", "`other`"),
    ("types:\n  A: {type: string, checks: [lenght(self) > 1]}", "2:30 bad-check", "`lenght`"),
    ("types:\n  A: {fields: {cents: integer}, checks: [self.cent > 0]}", "2:42 unknown-field", "`cents`"),
    ("types:\n  A: {variants: {a: {}}}", "2:17 missing-key", "`discriminator`"),
    ("types:\n  A: {discriminator: k, variants: {}}", "2:35 bad-value", "at least one"),
    ("types:\n  A: {$ref: gone.json}", "2:13 bad-ref", "no file"),
    ("types:\n  A: {$ref: 'https://example.invalid/a.json'}", "2:13 bad-ref", "local files only"),
    # Messages
    ("events:\n  a: {fields: {type: integer}}", "2:22 tag-conflict", "is the tag"),
    ("events:\n  a: {discriminator: type, variants: {b: {}}}", "2:22 tag-conflict", "already tells"),
    ("events:\n  a: string", "2:3 not-a-record", "`fields`"),
    ("events:\n  a: {fields: {x: bytes}}", "2:19 misplaced-bytes", "HTTP body"),
    ("events:\n  a: {unpack: item, fields: {items: 'any[]'}}", "2:15 unknown-field", "`items`"),
    ("events:\n  a: {unpack: x, fields: {x: string}}", "2:15 bad-value", "list of frames"),
    ("events:\n  a: {examples: [{type: b}]}", "2:18 bad-example", 'type: must be "a"'),
    ("commands:\n  a: {effect: spend}", "2:15 unknown-value", "`spends`"),
    ("commands:\n  a: {result: string}", "2:15 misplaced-key", "envelope: jsonrpc"),
    ("transport: {envelope: jsonrpc}\nevents: {response: {}}", "2:10 reserved-name", "built into"),
    # Close codes and contracts
    ("close_codes:\n  99: {name: a}", "2:3 bad-close-code", "1000 to 4999"),
    ("close_codes:\n  4000: {retry: true}", "2:9 missing-key", "`name`"),
    ("close_codes:\n  4000: {name: a}\n  4001: {name: a}", "3:3 duplicate-name", "spec.yaml:2:3"),
    (CONTRACT + "    http: /a", "4:11 bad-route", "a method and a path"),
    (CONTRACT + "    http: get /a", "4:11 bad-route", "did you mean `GET`?"),
    (CONTRACT + "    http: GET /{id}", "4:11 unknown-param", "`id`"),
    (CONTRACT + "    http: GET /{id}\n    params: {id?: string}", "4:11 bad-route", "cannot be optional"),
    (
        CONTRACT + "    http: PUT /\n    body: {media: bytes, type: string}",
        "5:11 conflicting-keys",
        "`bytes`",
    ),
    (CONTRACT + "    http: PUT /\n    body: {headers: {a b: string}}", "5:22 bad-name", "header"),
    (CONTRACT + "    http: GET /\n  d: {http: GET /, responses: {200: empty}}", "5:3 duplicate-route", "`c`"),
    ("contracts:\n  c: {http: GET /, responses: {2xx: empty}}", "2:32 bad-status", "100 to 599"),
]


def summary(problems):
    return [f"{problem.at.line}:{problem.at.column} {problem.code}" for problem in problems]


@pytest.mark.parametrize(("body", "expected", "words"), CASES, ids=[f"{case[1]} {case[2]}" for case in CASES])
def test_one_mistake_gets_one_message(tmp_path, body, expected, words):
    problems = problems_of(write_spec(tmp_path, body))
    assert summary(problems) == [expected]
    assert words in problems[0].message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEADER.replace("sessionwire: 1", "sessionwire: 2"), ["1:14 unknown-language"]),
        (HEADER.replace("name: demo", "name: ../demo"), ["2:7 bad-name"]),
        (HEADER.replace("name:", "nmae:"), ["2:1 unknown-key"]),
        ("sessionwire: 1\nname: demo", ["0:0 missing-key"]),
        ("", ["0:0 missing-key"]),
        ("- a", ["1:1 wrong-kind"]),
    ],
)
def test_the_header(tmp_path, text, expected):
    (tmp_path / "spec.yaml").write_text(text)
    assert summary(problems_of(tmp_path / "spec.yaml")) == expected


def test_every_mistake_is_reported_in_one_run_and_none_twice(tmp_path):
    path = write_spec(
        tmp_path,
        """
        types:
          A: {fields: {x: strng, y: {type: integer, minimun: 0}}}
          B: {extends: A}
          C: {extends: Gone, fields: {z: bool}}
        events:
          e: {extends: C, fields: {n: integer}, examples: [{z: 1, n: a}]}
        """,
    )
    assert summary(problems_of(path)) == [
        "2:19 unknown-type",
        "2:45 unknown-key",
        "4:16 unknown-type",
        "4:34 unknown-type",
        "6:52 bad-example",
    ]


def test_a_message_shows_the_line(tmp_path):
    path = write_spec(tmp_path, "types:\n  A: strng")
    assert str(problems_of(path)[0]) == (
        f"{path}:2:6: unknown type `strng`; did you mean `string`? [unknown-type]\n      A: strng\n         ^"
    )
