capability: platform

# The moves between states, the lease and the fence are ours.
contracts:
  create_import:
    description: >-
      Makes a repository, and queues its import for a worker. 409 if the name is taken; 422 if there is no
      `name` and the address ends in none.
    uses: write
    under: [user, org]
    http: POST /imports
    scope: repo:write
    body: ImportInput
    responses: {202: ImportStatus}

  get_import:
    description: 404 if the repository was not imported.
    uses: repo
    http: GET /import
    scope: repo:read
    responses: {200: ImportStatus}

  claim_import:
    description: >-
      Takes an import that is `queued`, or a mirror whose `next_sync` has come, and makes it `running`.
      Null if there is nothing to do, or another worker has it. A claim's own token may not claim: 403.
    uses: [repo, write]
    http: POST /import/claim
    scope: repo:write
    params:
      lease_ms?:
        description: >-
          Ours. The claim lapses this long after the last call made with its token. The import is then
          `queued` again, or `failed` if claims keep lapsing, and the token is no longer valid.
        type: integer
        minimum: 100
        maximum: 3600000
        default: 120000
    responses: {200: ImportAssignment | null}

  import_credentials:
    description: >-
      For the holder of the claim. Ours: these are the source's address and `source_token`, or an empty
      token, since the server has no git remote of its own.
    uses: [repo, write]
    http: POST /import/credentials
    scope: repo:write
    responses: {200: ImportCredentials}

  import_heartbeat:
    description: For the holder of the claim. Renews its lease.
    uses: [repo, write]
    http: POST /import/heartbeat
    scope: repo:write
    body: ImportHeartbeat
    responses: {200: ImportStatus}

  import_batch:
    description: For the holder of the claim. The records and the progress are stored together or not at all.
    uses: [repo, write]
    http: POST /import/batch
    scope: repo:write
    body: ImportBatch
    responses: {200: Acknowledgement}

  import_workflow:
    description: For the holder of the claim. Keeps a workflow file, in place of any of the same name.
    uses: [repo, write]
    http: POST /import/workflow
    scope: repo:write
    body: ImportWorkflow
    responses: {200: ImportWarnings}

  finish_import:
    description: >-
      For the holder of the claim, which it ends. The import is `failed` if there is an `error`; otherwise a
      mirror is `mirroring` and any other `complete`.
    uses: [repo, write]
    http: POST /import/finish
    scope: repo:write
    body: ImportOutcome
    responses: {200: ImportStatus}

  retry_import:
    description: Queues a `failed` import again, with its checkpoint. 409 in any other state.
    uses: [repo, write]
    http: POST /import/retry
    scope: repo:write
    body: ImportRetry
    responses: {200: ImportStatus}

  cut_over_import:
    description: Takes an import from `mirroring` to `cutover`, for good. 409 in any other state.
    uses: [repo, write]
    http: POST /import/cutover
    scope: repo:write
    responses: {200: ImportStatus}

  list_import_records:
    description: Ours. What workers have sent, in the order in which each record first came.
    uses: [repo, paged]
    http: GET /import/records
    scope: repo:read
    responses: {200: "ImportRecord[]"}

  list_import_workflows:
    description: Ours. The workflow files that workers have sent.
    uses: [repo, paged]
    http: GET /import/workflows
    scope: repo:read
    responses: {200: "ImportWorkflow[]"}
