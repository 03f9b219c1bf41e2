capability: platform

security:
  token:
    description: >-
      A token has a holder, scopes, and perhaps a list of repositories. No scope implies another, not even
      `admin`. That a server on loopback may take a request with no `Authorization` for its owner's is our decision.
    optional: true
    scopes:
      "repo:read": Read repositories, their receipts and imports, and the feed.
      "repo:write": Make and import repositories, and report on commits.
      "channel:write": Speak in a repository's channel.
      "issues:write": Write issues.
      "pulls:write": Open pull requests, and report on them.
      actions: Manage runners and their groups.
      hooks: Manage webhooks.
      agents: Manage orchestrators.
      admin: Manage tokens, organisations, profiles and names.

traits:
  api:
    description: >-
      A request is refused for the first of these that applies: no such route (404), the token (401), the rate
      limit (429), a repository that the caller cannot see (404), a suspended caller, the scope, the token's
      repositories (403), the path or query (422), the body's size (413), its syntax (400), its shape (422), and
      the operation's own rules. A refused request changes nothing. That a server may give 422 for U+0000, half a
      surrogate pair, a number beyond 2^53 - 1 or more than 64 levels is our decision.
    prefix: /api/v1
    security: token
    responses:
      401: {type: PlatformError, description: "The token is missing, unknown, expired or revoked."}
      403: {type: PlatformError, description: The caller may not do this.}
      404: {type: PlatformError, description: "There is no such thing, or the caller cannot see it."}
      422: {type: PlatformError, description: A value is not valid. `errors` says which.}
      429:
        type: PlatformError
        description: The token's holder has made too many requests.
        headers:
          retry-after?: {type: string, description: The seconds to wait.}
      503: {type: PlatformError, description: The server cannot use its store. This answer is our decision.}

  repo:
    uses: api
    prefix: "/repos/{owner}/{repo}"
    params:
      owner: AccountName
      repo: RepositoryName

  org:
    uses: api
    prefix: "/orgs/{org}"
    params:
      org: AccountName

  user:
    description: The caller's own account.
    uses: api
    prefix: /user

  named_user:
    uses: api
    prefix: "/users/{name}"
    params:
      name: AccountName

  paged:
    params:
      per_page?: {type: integer, minimum: 1, maximum: 100, default: 30}
      page?: {type: integer, minimum: 1, maximum: 10000, default: 1}
      cursor?:
        type: string
        pattern: "^[0-9]{1,15}$"
        description: >-
          In place of `page`: how many items to pass over. It reaches past page 10,000. Its form is our decision.
    success_headers:
      link?:
        type: string
        description: The URLs of the `next`, `prev` and `first` pages, where there are such, as in RFC 8288.

  write:
    effect: none  # even a DELETE ends only a record, and a rule names only records of its own
    headers:
      Idempotency-Key?:
        type: string
        minLength: 1
        maxLength: 200
        description: >-
          Makes the request safe to repeat: the same token, key and input get the first reply again. Other input
          gets 409, and so does a repeat whose reply held a secret. That a key lasts for a day, and is not used up
          by a refusal, is our decision.
    success_headers:
      idempotency-replayed?:
        const: "true"
        description: Nothing was done, and this is the reply to an earlier request.
    responses:
      400: {type: PlatformError, description: The body is not JSON.}
      409: {type: PlatformError, description: "It conflicts with what is there, or with the key's first use."}
      413: {type: PlatformError, description: The body is larger than 256 KiB.}

types:
  PlatformError:
    description: Why a request was refused.
    fields:
      message: {type: string, description: "The reason, for a person to read."}
      documentation_url: string
      errors?: PlatformProblem[]
    examples:
      - message: "per_page: must be at most 100"
        documentation_url: docs/platform.md#errors
        errors: [{message: must be at most 100, field: per_page, code: invalid}]

  PlatformProblem:
    description: One thing that is wrong with a request.
    fields:
      message: string
      resource?: string
      field?: {type: string, description: "A parameter or header, or a path in the body such as `config.url`."}
      code?: string

  PlatformTime:
    description: A moment in UTC.
    type: string
    syntax: utc-time
    examples: ["2026-01-02T03:04:05.678Z"]

  PlatformScope:
    description: What a token may be used for.
    enum: ["repo:read", "repo:write", "channel:write", "issues:write", "pulls:write", actions, hooks, agents, admin]

  AgentGrant:
    description: >-
      What an agent is trusted with. Any agent has `repo:read`; `pr` brings `repo:write`, `issues:write` and
      `pulls:write`; `review` and `queue` bring `pulls:write`; `merge` and `coordinate` bring no scope.
    enum: [pr, review, merge, coordinate, queue]

  AccountName:
    description: A person or an organisation. Case is ignored in matching. The form is our decision.
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9-]{0,38}$"
    examples: [acme]

  AgentLabel:
    description: What tells one person's agents apart.
    type: string
    pattern: "^[a-z0-9][a-z0-9-]{0,30}$"
    examples: [reviewer]

  RepositoryName:
    description: A repository, within its owner. Case is ignored in matching.
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"
    examples: [widgets]

  RepositoryPath:
    description: A repository, as `owner/name`.
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9-]{0,38}/[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"
    examples: [acme/widgets]

  PullNumber:
    description: A pull request, within its repository.
    type: integer
    minimum: 1
    maximum: 1000000000
