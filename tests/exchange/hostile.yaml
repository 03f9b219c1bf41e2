# Names, texts and shapes that are legal in a spec and awkward in AsyncAPI or OpenAPI.
sessionwire: 1
name: Hostile.api_1
version: "1.10"
description: "*/ </script> {{x}} ${y} \"quoted\" \u2028 🙂\n# heading"
transport: {path: "/ws/{room}?x=1", subprotocol: "a,b", discriminator: "kind/of~it"}

types:
  __proto__:
    strict: true
    fields:
      $ref: string
      properties?: {fields: {items: "[integer, string]"}}
      ready??: boolean
      1e3?: {enum: ["1e3", "0o7", "on", "it's", "null"]}
  Tree:
    fields:
      children: Tree[]
      label?: {type: Short, minLength: 2, description: Narrower than its type.}
  Short: {type: string, maxBytes: 4}
  Outcome:
    discriminator: ok
    variants:
      true: {}
      false: {fields: {error: string}, checks: ["size(self.error) > 1"]}

commands:
  "a/b~c %é#": {fields: {id: string, tree: Tree}, effect: spends}
  "a b": {fields: {id: string, odd?: __proto__}}
  a_b: {fields: {id: string, pair: "[Short, Tree | null]"}}
  close: {extends: Outcome, fields: {id: string}, deprecated: Use another.}
  __proto__:
    fields: {id: string, data: any}
    examples: [{id: x, data: {$ref: "#/nowhere"}}]
events:
  a_b: {fields: {id: string, counts: map<integer>}}
  batch: {unpack: frames, fields: {frames: "(events.a_b | events.batch)[]"}}

replies:
  answer: {to: any, by: server a_b, match: id}

close_codes:
  4400: {name: bad, description: "A | B", retry: true}

contracts:
  upload:
    http: POST /folders/{folder}/files
    params: {folder: string, overwrite?: boolean}
    body:
      media: multipart
      headers: {X-Trace?: string}
      fields: {file: {type: bytes, maxBytes: 10}, tree?: Tree}
    responses:
      201: {headers: {Location: string}, fields: {odd: __proto__}}
      299: bytes
      304: empty
      413: {media: text, description: Too large.}
  remove:
    http: DELETE /folders/{name}/files
    params: {name: Short}
    responses: {204: empty}
