sessionwire: 1
name: shop
version: 1.0.0
security:
  key:
    description: A key from the shop's owner.
    scopes: {read: See things., "orders:write": Place orders.}
traits:
  api: {prefix: /v1, security: key, responses: {401: Problem, 403: Problem}}
  branch: {uses: api, prefix: "/branches/{branch}", params: {branch: {type: integer, minimum: 1}}}
  region: {uses: api, prefix: "/regions/{region}", params: {region: string}}
  paged:
    params: {per_page?: {type: integer, maximum: 100, default: 30}}
    success_headers: {Link?: string}
  write:
    headers: {Idempotency-Key?: {type: string, maxLength: 8}}
    responses: {409: {fields: {key: string}}}
types:
  Problem: {fields: {message: string}}
  OrderInput:
    fields:
      item: {type: string, trimmed: true, minLength: 1, maxLength: 4}
      count?: {type: integer, default: 1}
      lines?: {type: array, items: {fields: {gift?: {type: boolean, default: false}}}, default: []}
  Order: {extends: OrderInput, filled: true, fields: {id: {syntax: uuid}}}
  OrderPatch: {extends: Order, omit: id, partial: true, strict: true}
  Change: {fields: {seq: integer, kind: string}}
contracts:
  list_orders:
    uses: paged
    under: [branch, region]
    http: GET /orders
    scope: read
    params: {tag?: "string[]", open?: boolean}
    responses: {200: "Order[]"}
  place_order:
    uses: [branch, write]
    http: POST /orders
    scope: "orders:write"
    body: OrderInput
    responses: {201: Order}
  change_order:
    uses: [branch, write]
    http: PATCH /
    body: OrderPatch
    responses: {204: empty}
  changes:
    uses: api
    http: GET /changes
    headers: {Last-Event-ID?: integer}
    responses:
      200: {type: "Change[]", stream: {type: Change, id: seq, event: kind}}
  health: {uses: api, security: none, http: GET /health, responses: {204: empty}}
webhooks:
  shipped:
    description: An order has left.
    headers: {X-Shop-Attempt: integer}
    body: Order
    form_field: payload
