capability: platform

types:
  ImportText: {type: string, maxLength: 65536}
  ImportId: {type: string, pattern: "^[A-Za-z0-9_.:-]{1,160}$"}
  ImportNumber: {type: integer, minimum: 1, maximum: 1000000000}
  ImportCount: {type: integer, minimum: 0, maximum: 9007199254740991}
  ImportParts: {type: integer, minimum: 1, maximum: 128}
  ImportRef: {type: string, maxLength: 300}
  ImportLabels: {type: array, items: {type: string, maxLength: 200}, maxItems: 100}
  ImportForge: {enum: [github, gitlab, git]}
  ImportTarget: {enum: [issue, pr]}
  ImportSourceToken:
    description: What the worker signs in to the source with. Only the holder of the claim is ever given it.
    type: string
    maxLength: 16384

  ImportProvenance:
    description: Where a record came from.
    fields:
      forge: {enum: [github, gitlab]}
      url: {type: string, syntax: url}
      author: {type: string, maxLength: 200}
      id: ImportId
      updatedAt: PlatformTime
      state?: string
      closedAt?: PlatformTime | null
      mergedAt?: PlatformTime | null

  ImportThread:
    description: What an issue and a pull request share.
    fields:
      number: ImportNumber
      title: ImportText
      body: ImportText
      bodyParts?: {type: ImportParts, description: How many `body` records hold the whole text.}
      createdAt: PlatformTime
      imported: ImportProvenance

  ImportRemark:
    description: What a comment and a review share.
    fields:
      number: ImportNumber
      target: ImportTarget
      id: ImportId
      body: ImportText
      bodyParts?: ImportParts
      createdAt: PlatformTime
      imported: ImportProvenance
      verdict?: {enum: [approve, changes, comment]}
      headOid?: string | null
      path?: ImportText
      line?: integer
      side?: {enum: [LEFT, RIGHT]}

  ImportRecord:
    description: >-
      One piece of a source's history. Ours: a record replaces the one with the same `kind`, `target`,
      `record`, `number`, `id` and `part`, so a worker may send a batch twice.
    discriminator: kind
    variants:
      issue:
        extends: ImportThread
        fields:
          state: {enum: [open, closed]}
          labels: ImportLabels
      pull:
        extends: ImportThread
        fields:
          state: {enum: [open, closed, merged]}
          head: ImportRef
          base: ImportRef
          sourceRef: ImportRef
          labels?: ImportLabels
          sourceHead?:
            fields:
              ref: string
              sha: string | null
              repository: string | null
          patchParts?: ImportCount
          merged?:
            fields:
              by: ImportText
              at: PlatformTime
              commit: {type: string, pattern: "^[a-f0-9]{40}$"}
      comment: {extends: ImportRemark}
      review: {extends: ImportRemark}
      label:
        fields:
          id: ImportId
          name: {type: string, maxLength: 200}
          color: {type: string, maxLength: 10}
          description: ImportText
      body:
        description: One part of a text that is too long for its record.
        fields:
          number: ImportNumber
          target: ImportTarget
          record: {enum: [issue, pull, comment, review]}
          id?: ImportId
          createdAt: PlatformTime
          version: PlatformTime
          part: {type: integer, minimum: 0, maximum: 127}
          parts: ImportParts
          text: {type: string, maxLength: 8192}
      patch:
        description: One part of a pull request's patch.
        fields:
          number: ImportNumber
          part: {type: integer, minimum: 0, maximum: 100000}
          text: {type: string, maxLength: 16384}

  ImportInput:
    fields:
      url:
        description: >-
          The source. The server never fetches it. Ours: 422 if it holds a password or a control character,
          or starts with `-`.
        type: string
        minLength: 1
        maxLength: 2048
      name?:
        description: The new repository's name. By default the last part of `url`, without `.git`.
        type: RepositoryName
      private?: {type: boolean, default: true, description: The default is ours.}
      mirror?: {type: boolean, default: false, description: Whether to keep following the source.}
      source_token?: ImportSourceToken
      forge?: {type: ImportForge, description: "Ours: by default, told from the host in `url`."}

  ImportProgress:
    fields:
      phase: {enum: [git, metadata, workflows]}
      completed: ImportCount
      message: {type: string, maxLength: 200}
      checkpoint?:
        description: Where the next worker should take over. If it is left out, the last one stands.
        type: string
        maxLength: 2048
      default_branch?: ImportRef
      internal_prefix?: {type: string, pattern: "^import_*/pr$"}

  ImportSummary:
    fields:
      branches: ImportCount
      tags: ImportCount
      commits: ImportCount
      records: ImportCount
      elapsed_ms: {type: number, minimum: 0}

  ImportStatus:
    fields:
      repository: string
      source: string
      mirror: boolean
      state: {enum: [queued, running, complete, mirroring, failed, cutover]}
      progress: ImportProgress
      warnings: string[]
      error: string | null
      updated_at: string
      next_sync: {type: string | null, description: When a mirror can next be claimed.}
      summary?: ImportSummary
      local?: {type: boolean, description: Whether the source is too large for the server's own workers.}

  ImportAssignment:
    description: A claim on an import.
    fields:
      repository: string
      source: string
      forge: ImportForge
      token: {type: string, description: The bearer token for the calls of this claim. It is given once.}
      source_token?: string
      mirror: boolean
      checkpoint: {type: string, description: "The last one reported, or empty."}

  ImportCredentials:
    fields:
      url: string
      token: string

  ImportBatch:
    fields:
      records: {type: "ImportRecord[]", maxItems: 40}
      progress: ImportProgress

  ImportHeartbeat:
    fields:
      progress?: ImportProgress

  ImportRetry:
    fields:
      source_token?: ImportSourceToken

  ImportWarnings:
    fields:
      warnings: string[]

  ImportWorkflow:
    fields:
      file: {type: string, maxLength: 300}
      text: {type: string, maxLength: 131072}

  ImportOutcome:
    fields:
      warnings: {type: array, items: {type: string, maxLength: 500}, maxItems: 500}
      error?: {type: string, maxLength: 200, description: Why the import failed.}
      default_branch?: ImportRef
      summary?: ImportSummary
