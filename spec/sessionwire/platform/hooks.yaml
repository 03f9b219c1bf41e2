capability: platform

traits:
  one_hook:
    description: >-
      That only an admin of the repository's owner, or of the organisation, may touch its hooks is our decision.
    params:
      hook: HookId

types:
  HookId:
    description: The number of a hook, or of a delivery.
    type: integer
    minimum: 1
    maximum: 9007199254740991

  HookContentType:
    description: With `json` the body is the payload. With `form` it is a form, with that JSON in the field `payload`.
    enum: [json, form]

  HookEvents:
    description: The kinds of event that a hook is sent. It is sent its own pings whatever they are.
    type: array
    items: FeedEventName
    minItems: 1
    maxItems: 20

  HookConfigInput:
    description: Where and how to deliver.
    fields:
      url:
        type: string
        syntax: url
        maxLength: 2048
        description: >-
          A loopback address gets 422, unless the server's operator allows it. These are our decisions: the same goes
          for a private one; a URL that is not http or https, or that holds a password, always gets 422; and the length.
        examples: ["https://hook.invalid/x"]
      content_type?: {type: HookContentType, default: json}
      secret: {type: string, minLength: 1, maxLength: 256, description: The key that signs. It is never given back.}
      insecure_ssl?: {const: "0", default: "0", description: Certificates are always checked.}

  HookConfigPatch:
    description: The parts of a hook's configuration to change.
    extends: HookConfigInput
    partial: true

  HookInput:
    description: A new hook.
    fields:
      name?: {const: web, default: web}
      config: HookConfigInput
      events?: {type: HookEvents, default: [push]}
      active?: {type: boolean, default: true}
    examples:
      - {config: {url: "https://hook.invalid/x", secret: example}, active: false}

  HookPatch:
    description: The parts of a hook to change.
    fields:
      config?: HookConfigPatch
      events?: HookEvents
      active?: {type: boolean, description: Switching it on forgets its failures. This is our decision.}
    examples:
      - {events: [issues]}

  HookConfig:
    description: Where and how a hook delivers.
    fields:
      url: string
      content_type: HookContentType
      insecure_ssl: {const: "0"}

  Hook:
    description: A standing order to post events to a URL. An organisation's gets those of all its repositories.
    fields:
      id: integer
      name: {const: web}
      type: {enum: [Repository, Organization]}
      active: boolean
      events: FeedEventName[]
      config: HookConfig
      created_at: PlatformTime
      updated_at: PlatformTime
      url: string
      ping_url: string
      deliveries_url: string
      disabled_reason:
        type: string | null
        description: >-
          Set when 10 attempts in a row have failed. The hook is then off, and the feed has a `webhook_disabled` with
          `hook_id` and `message`.

  HookDelivery:
    description: >-
      One event on its way to one hook. It is tried up to 8 times, with the same `guid` and body and with growing
      delays, until the answer is 2xx. What it says of a request and a response is of the last attempt.
    fields:
      id: {type: integer, minimum: 1}
      guid: string
      delivered_at: PlatformTime | null
      redelivery: boolean
      duration: {type: number, description: In seconds.}
      status:
        type: string
        description: "`pending`, `sending`, `success`, `failed`, or `disabled` if the hook was off when it was due."
      status_code: number | null
      event: FeedEventName
      action: {type: "string | null", description: The payload's `action`.}
      attempts: integer
      request:
        fields:
          headers: map<string>
          payload: map<any>
          wire: {type: string, description: "The body, exactly as it is sent."}
      response:
        fields:
          headers: map<string>
          payload: string
          truncated: boolean
      error: string | null

  HookQueued:
    description: A delivery that has been stored.
    fields:
      id: integer
      guid: string

  HookSignature:
    description: "`sha256=` and the hex HMAC-SHA256, under the hook's secret, of the timestamp, a dot and the body."
    type: string
    pattern: "^sha256=[0-9a-f]{64}$"

webhooks:
  hook_delivery:
    description: An event's payload, posted to a hook's URL. It may come more than once, and out of order.
    headers:
      x-gild-event: FeedEventName
      x-gild-delivery: {type: string, description: The delivery's `guid`.}
      x-gild-timestamp: {type: string, pattern: "^[0-9]+$", description: "When it was sent, in Unix seconds."}
      x-gild-signature-256: HookSignature
      x-hub-signature-256: HookSignature
      x-sessionwire-cursor?:
        type: FeedCursor
        description: The event's, which a redelivery repeats. It is not signed. This header is our decision.
      x-sessionwire-repository?:
        type: string
        description: The event's repository. It is not signed. This header is our decision.
    body: map<any>
    form_field: payload

contracts:
  list_hooks:
    description: List the hooks, oldest first.
    uses: [paged]
    under: [repo, org]
    http: GET /hooks
    scope: hooks
    responses:
      200: Hook[]

  create_hook:
    description: Make a hook, and ping it if it is active. That the 21st in one place gets 422 is our decision.
    uses: [write]
    under: [repo, org]
    http: POST /hooks
    scope: hooks
    body: HookInput
    responses:
      201: Hook

  get_hook:
    description: Read a hook.
    uses: [one_hook]
    under: [repo, org]
    http: GET /hooks/{hook}
    scope: hooks
    responses:
      200: Hook

  update_hook:
    description: Change a hook. What is left out stays as it is.
    uses: [one_hook, write]
    under: [repo, org]
    http: PATCH /hooks/{hook}
    scope: hooks
    body: HookPatch
    responses:
      200: Hook

  delete_hook:
    description: Delete a hook and its deliveries.
    uses: [one_hook, write]
    under: [repo, org]
    http: DELETE /hooks/{hook}
    scope: hooks
    responses:
      200:
        description: This body is our decision.
        fields:
          ok: {const: true}

  ping_hook:
    description: Send a hook a `ping`. That its payload is `hook_id` alone is our decision.
    uses: [one_hook, write]
    under: [repo, org]
    http: POST /hooks/{hook}/pings
    scope: hooks
    responses:
      202: HookQueued

  list_deliveries:
    description: List a hook's deliveries, newest first. The order is our decision.
    uses: [one_hook, paged]
    under: [repo, org]
    http: GET /hooks/{hook}/deliveries
    scope: hooks
    responses:
      200: HookDelivery[]

  get_delivery:
    description: Read a delivery.
    uses: [one_hook]
    under: [repo, org]
    http: GET /hooks/{hook}/deliveries/{delivery}
    scope: hooks
    params:
      delivery: HookId
    responses:
      200: HookDelivery

  redeliver:
    description: Send a delivery's event again, as a new delivery with its own `id` and `guid`.
    uses: [one_hook, write]
    under: [repo, org]
    http: POST /hooks/{hook}/deliveries/{delivery}/attempts
    scope: hooks
    params:
      delivery: HookId
    responses:
      202: HookQueued
