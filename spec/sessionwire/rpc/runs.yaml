capability: rpc

types:
  RunResult:
    description: >-
      What `prompt` gives. It sits in a successful response, so there are two levels of `ok`: this one says
      whether a run began, and its `value` says how that run ended.
    type: RunBegan | RunRefused

  RunBegan:
    description: There was a run.
    strict: true
    fields:
      ok: {const: true}
      value: RunValue

  RunRefused:
    description: No run began, and the session is as it was.
    strict: true
    fields:
      ok: {const: false}
      error: RunError

  RunValue:
    description: How a run ended.
    type: RunCompleted | RunAborted | RunFailed | RunDeferred | RunMissingIdentities

  Run:
    description: What every end of a run has.
    fields:
      runId: {type: Id, description: "Our decision: the id of the user message that began it, which is its `event_id` in `journal`."}
      leafId: {type: Id, description: The last entry of the conversation when the run ended.}

  FinishedRun:
    description: A run that is over. It has both of the last two fields, or neither.
    extends: Run
    fields:
      finalEntryId?: {type: Id, description: The id of `finalMessage`.}
      finalMessage?: {type: AssistantMessage, description: The last that the model said in this run.}
    checks:
      - expr: has(self.finalEntryId) == has(self.finalMessage)
        message: finalEntryId and finalMessage come together

  RunCompleted:
    description: The agent had no more to do.
    extends: FinishedRun
    strict: true
    fields:
      kind: {const: completed}

  RunAborted:
    description: Someone cancelled the run, or the server stopped it.
    extends: FinishedRun
    strict: true
    fields:
      kind: {const: aborted}

  RunFailed:
    description: A model call failed, or the run could not go on.
    extends: FinishedRun
    strict: true
    fields:
      kind: {const: failed}
      error: OperationError

  RunDeferred:
    description: The run waits for a model's answer.
    extends: Run
    strict: true
    fields:
      kind: {const: suspended}
      reason: {const: deferred}
      finalEntryId: Id
      deferred: Deferred

  RunMissingIdentities:
    description: The run waits for tools or models that the server lacks.
    extends: Run
    strict: true
    fields:
      kind: {const: suspended}
      reason: {const: missing_identities}
      missing: Identities

  Identities:
    description: Tools and models, by name.
    strict: true
    fields:
      tools: string[]
      models: string[]

  OperationError:
    description: Why a run failed. Each server has codes of its own.
    strict: true
    fields:
      code: string
      message: string
      details?: any

  RunError:
    description: Why no run began. A lane is a line of work in a session.
    discriminator: _tag
    strict: true
    fields:
      message: string
    variants:
      LaneBusy:
        description: Something else is under way.
        fields:
          lane: string
          operationId: Id
          operationKind: {enum: [run, compaction, navigation]}
      MissingIdentities:
        description: The session needs tools or models that the server lacks.
        fields:
          lane: string
          tools: string[]
          models: string[]
      InvalidMessage:
        description: The server cannot use this prompt.
        fields:
          lane: string
          reason: string
      UnknownSkill:
        description: The prompt names a skill that does not exist.
        fields:
          name: string
      UnknownTemplate:
        description: The prompt names a template that does not exist.
        fields:
          name: string
      Closed:
        description: The session has been shut.
