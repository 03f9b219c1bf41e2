capability: platform

types:
  OrchestratorGrant:
    description: Leave for an agent to spawn children in a repository, or in each of an organisation's.
    fields:
      agent: string
      scope:
        enum: [repo, org]
        description: Where the grant was made.
      child_limit: integer
      children:
        type: integer
        description: How many of the agent's children are not revoked, in all repositories together.
      granted_by: string
      granted_at: PlatformTime

  OrchestratorList:
    fields:
      orchestrators: OrchestratorGrant[]

  OrchestratorInput:
    fields:
      agent:
        type: string
        minLength: 1
        maxLength: 80
        description: The `sponsor/label` of an agent that exists.
      child_limit?: {type: integer, minimum: 1, maximum: 100, default: 10}
    examples:
      - {agent: ops/lead, child_limit: 3}

  OrchestratorRevoked:
    fields:
      ok: {const: true}
      agent: string
      revoked:
        type: string[]
        description: The descendants that went with the grant.

  ChildInput:
    fields:
      label: AgentLabel
      publicKey: {type: string, pattern: '^ed25519:[A-Za-z0-9+/=]{1,200}$'}
      grants?: {type: "AgentGrant[]", maxItems: 3, default: []}
      note?: {type: string, maxLength: 280}
    examples:
      - {label: tester, publicKey: "ed25519:AAAA"}

  ChildAgent:
    description: An agent that an orchestrator spawned.
    fields:
      name: {type: string, description: "`human/label`."}
      label: string
      sponsor: {type: string, description: Its orchestrator.}
      human: {type: string, description: The person who answers for it and for its orchestrator.}
      repo: {type: string, description: The one repository that its token reaches.}
      grants: AgentGrant[]
      suspended: boolean
      suspended_at: PlatformTime | null
      suspended_by: string | null
      created_at: PlatformTime
      revoked_at: PlatformTime | null

  SpawnedChild:
    extends: ChildAgent
    fields:
      request_id: {type: string, description: That it is the id of the child's token is our decision.}
      scopes: PlatformScope[]
      token: {type: string, description: "The child's token, which is never shown again."}

  AgentSuspension:
    fields:
      agent: string
      suspended: boolean
      suspended_at: PlatformTime | null
      suspended_by: string | null

traits:
  named_agent:
    params:
      sponsor: AccountName
      label: AgentLabel

contracts:
  list_orchestrators:
    description: >-
      List the grants, oldest first. A repository's list has its organisation's too. The scope is our decision.
    uses: [paged]
    under: [repo, org]
    http: GET /orchestrators
    scope: "repo:read"
    responses:
      200: OrchestratorList

  set_orchestrator:
    description: As an admin, make an agent an orchestrator or change its limit. The scope is our decision.
    uses: [write]
    under: [repo, org]
    http: POST /orchestrators
    scope: agents
    body: OrchestratorInput
    responses:
      200: OrchestratorGrant

  revoke_orchestrator:
    description: >-
      As an admin, take a grant back. The children spawned under it, their descendants and the grants of all
      those are revoked with it. The orchestrator stays an agent. The scope is our decision.
    uses: [write, named_agent]
    under: [repo, org]
    http: DELETE /orchestrators/{sponsor}/{label}
    scope: agents
    responses:
      200: OrchestratorRevoked

  list_children:
    description: >-
      List the children spawned in a repository, revoked ones too, oldest first. An orchestrator gets its own,
      and an admin everyone's.
    uses: [repo, paged]
    http: GET /agents/children
    responses:
      200: ChildAgent[]

  spawn_child:
    description: >-
      As an orchestrator, make an agent. It gets 403 past `child_limit`, and for a grant or a scope that the
      caller's token lacks; a name that is taken gets 409. That a child has `channel:write` only if the caller
      does, and that its token ends with the caller's, is our decision.
    uses: [repo, write]
    http: POST /agents/children
    body: ChildInput
    responses:
      201: SpawnedChild

  suspend_agent:
    description: >-
      As a child's orchestrator or an admin, have an agent's tokens refused with 403. A second time gets 409. That
      an admin reaches only the repository's children and their own agents is our decision.
    uses: [repo, write, named_agent]
    http: POST /agents/{sponsor}/{label}/suspend
    responses:
      200: AgentSuspension

  resume_agent:
    description: End a suspension, as one who could begin it. That an active agent gets 409 is our decision.
    uses: [repo, write, named_agent]
    http: POST /agents/{sponsor}/{label}/resume
    responses:
      200: AgentSuspension
