capability: platform

types:
  ReceiptId:
    description: Names a receipt. That it is given back in lower case is our decision.
    type: string
    syntax: uuid

  CommitSha:
    description: The full name of a commit. Case is ignored.
    type: string
    pattern: '^[0-9a-fA-F]{40}$'
    examples: [0123456789abcdef0123456789abcdef01234567]

  ReceiptCount:
    type: integer
    minimum: 0
    maximum: 9007199254740991

  ReceiptPath:
    description: A path from the top of the repository. It has no leading slash, `..` segment or control character.
    type: string
    minLength: 1
    maxLength: 1024
    pattern: '^[^/\x00-\x1f][^\x00-\x1f]*$'
    checks:
      - expr: "!('/' + self + '/').contains('/../')"
        message: use a repository-relative path
    examples: [src/main.py]

  ReceiptState:
    description: What a session is doing now. It holds no prompt and no tool's arguments.
    strict: true
    fields:
      status:
        enum: [unknown, busy, idle, waiting, tool_start, tool_end, ended]
        description: Any may follow any other. `ended` does not close the receipt; `ended_at` does.
      tool?:
        type: string
        pattern: '^[a-zA-Z0-9_.:/-]{1,160}$'
        description: The name of the tool in use.
      last_activity: PlatformTime

  ReceiptCommand:
    description: A command that the session ran.
    fields:
      name:
        type: string
        minLength: 1
        maxLength: 4096
        description: The server keeps the first 1,024 characters. To redact it like `notes` is our decision.
      exit_code:
        type: integer | null
        description: Null if it has none.
      duration_ms: {type: number, minimum: 0}

  ReceiptFilesInput:
    fields:
      read?: {type: "ReceiptPath[]", maxItems: 1000, default: []}
      written?: {type: "ReceiptPath[]", maxItems: 1000, default: []}

  ReceiptFiles:
    fields:
      read: {type: "ReceiptPath[]", maxItems: 1000}
      written: {type: "ReceiptPath[]", maxItems: 1000}

  ReceiptInput:
    description: The whole of a receipt. A field that is left out goes back to its default.
    fields:
      id?:
        type: ReceiptId
        description: The receipt to make or replace. Without one, the server makes a new receipt.
      agent?:
        type: string
        maxLength: 100
        description: The caller's own name, if given.
      started_at: PlatformTime
      ended_at?:
        type: PlatformTime | null
        default: null
        description: Closes the receipt for good. It may not be before `started_at`.
      state?: ReceiptState
      model: {type: string, minLength: 1, maxLength: 120}
      tokens_in?: {type: ReceiptCount, default: 0}
      tokens_out?: {type: ReceiptCount, default: 0}
      cost?: {type: number, minimum: 0}
      currency?: {type: string, pattern: '^[A-Z]{3}$', default: USD}
      commands?: {type: "ReceiptCommand[]", maxItems: 200, default: []}
      files?: {type: ReceiptFilesInput, default: {read: [], written: []}}
      notes?:
        type: string
        maxLength: 16000
        default: ""
        description: Whatever looks like a token is redacted before it is stored.
    checks:
      - expr: "!has(self.ended_at) || self.ended_at == null || timestamp(self.ended_at) >= timestamp(self.started_at)"
        message: ended_at must follow started_at
    examples:
      - {started_at: "2026-03-01T09:00:00Z", model: small-1}

  Receipt:
    description: An agent's own account of one session's work. The server does not check that it is true.
    fields:
      id: ReceiptId
      agent: {type: string, description: The agent that wrote it.}
      repository: RepositoryPath
      target: {type: string, description: "`pull:NUMBER` or `commit:SHA`."}
      started_at: PlatformTime
      ended_at: PlatformTime | null
      state?: ReceiptState
      model: {type: string, minLength: 1, maxLength: 120}
      tokens_in: ReceiptCount
      tokens_out: ReceiptCount
      cost?: {type: number, minimum: 0}
      currency: {type: string, pattern: '^[A-Z]{3}$'}
      commands: {type: "ReceiptCommand[]", maxItems: 200}
      files: ReceiptFiles
      notes: {type: string, maxLength: 16000}
      created_at: PlatformTime
      updated_at: PlatformTime
      version: {type: integer, minimum: 1, description: "1 at first, and one more with each write."}
      closed: boolean
      reported_by: {const: agent}
    checks:
      - expr: self.closed == (self.ended_at != null)
        message: a receipt is closed exactly when it has `ended_at`

traits:
  receipt_pull:
    uses: repo
    prefix: "/pulls/{number}"
    params:
      number: PullNumber
  receipt_commit:
    uses: repo
    prefix: "/commits/{sha}"
    params:
      sha: CommitSha

contracts:
  list_receipts:
    description: List the receipts of a pull request or a commit, oldest first.
    uses: [paged]
    under: {pull: receipt_pull, commit: receipt_commit}
    http: GET /sessions
    scope: "repo:read"
    responses:
      200: Receipt[]

  write_receipt:
    description: >-
      As an agent, make a receipt or replace one of its own. A person gets 403, and a closed receipt 409. That an
      id in use for another agent or target gets 409 is our decision.

      The feed gets a `session` event with the id `session:ID:VERSION:ACTION`. The action is `started` for the
      first write, `ended` for the one that closes (one write may be both), and `updated` for any other that has
      a `state`. Its payload has `action`, `actor` and `receipt`, which holds `id`, `target`, `agent`, `state`,
      `started_at`, `ended_at`, `updated_at`, `version` and `closed`.
    uses: [write]
    under:
      pull: {uses: receipt_pull, scope: "pulls:write"}
      commit: {uses: receipt_commit, scope: "repo:write"}
    http: POST /sessions
    body: ReceiptInput
    responses:
      201: Receipt
