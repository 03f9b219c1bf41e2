capability: platform

types:
  TokenHolder:
    description: A person, or an agent as `person/label`.
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9-]{0,38}(/[a-z0-9][a-z0-9-]{0,30})?$"
    examples: [owner/reviewer]

  TokenInput:
    description: A new token. It can never do more than the token that makes it.
    strict: true
    fields:
      holder?:
        type: TokenHolder
        description: >-
          The caller, unless given. A person may name their own agents, and the server's owner anyone. A name that
          is new makes the person or the agent.
      scopes?:
        type: array
        items: PlatformScope
        maxItems: 20
        description: Unless given, a person gets the maker's scopes, and an agent those that its grants bring.
      repos?:
        type: array
        items: RepositoryPath
        maxItems: 100
        description: The only repositories that it may be used on, which must exist. Unless given, the maker's.
      grants?:
        type: array
        items: AgentGrant
        maxItems: 5
        default: []
        description: For an agent alone; for a person it is refused. The maker must have the scopes that they bring.
      note?: {type: string, maxLength: 280, default: ""}
      expires_in?:
        type: integer
        minimum: 1
        maximum: 315360000
        description: Seconds. It never outlives its maker.
    examples:
      - {holder: owner/reviewer, grants: [review]}

  TokenRecord:
    description: What a token may do.
    fields:
      id: string
      holder: string
      scopes: {type: "PlatformScope[] | null", description: Null is every scope.}
      repos: {type: "RepositoryPath[] | null", description: Null is every repository.}
      grants: AgentGrant[]
      note: string
      created_at: PlatformTime
      expires_at: PlatformTime | null

  MintedToken:
    description: A token that has just been made.
    extends: TokenRecord
    fields:
      token: {type: string, description: The secret. It is given once; the server keeps only its hash.}

  RevokedTokens:
    description: What a revocation ended.
    fields:
      revoked: {type: "string[]", description: "The ids of the token, and of all that were made with it."}

contracts:
  create_token:
    description: Make a token. An agent may not. This route is our decision.
    uses: [api, write]
    http: POST /tokens
    scope: admin
    body: TokenInput
    responses:
      201: MintedToken

  list_tokens:
    description: >-
      List the live tokens of the caller and their agents, oldest first. The server's owner gets everyone's. This
      route is our decision.
    uses: [api, paged]
    http: GET /tokens
    scope: admin
    responses:
      200: TokenRecord[]

  current_token:
    description: Ask what the token of this request may do. This route is our decision.
    uses: api
    http: GET /token
    responses:
      200: TokenRecord

  revoke_token:
    description: Revoke a token that `list_tokens` shows, and every token made with it. This route is our decision.
    uses: [api, write]
    http: DELETE /tokens/{id}
    scope: admin
    params:
      id: {type: string, minLength: 1, maxLength: 64}
    responses:
      200: RevokedTokens
