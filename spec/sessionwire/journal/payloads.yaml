capability: journal

types:
  JournalTypedEvent:
    description: >-
      The `type` and `payload` of an event of one of the 44 known types. Check a `JournalEvent` against it
      to get a typed payload. Every payload is open: other fields are valid, and are kept.
    discriminator: type
    variants:
      USER_MESSAGE:
        description: A person said something.
        fields:
          payload:
            fields:
              content: string | JournalContentBlock[]
              images?: JournalImage[]
              raw_input?: {type: string, description: What was typed before anything was expanded.}
      USER_APPROVAL:
        description: A person allowed an intent.
        fields:
          payload:
            fields:
              intent_event_id: string
      USER_REJECTION:
        description: A person turned an intent down.
        fields:
          payload:
            fields:
              intent_event_id: string
              reason?: string
      USER_INTERRUPT:
        description: A person broke in on a run.
        fields:
          payload:
            fields:
              content?: string | JournalContentBlock[]
              images?: JournalImage[]
              reason?: string
      USER_FOLLOWUP_QUEUED:
        description: A message waits for the agent to be ready for it.
        fields:
          payload:
            fields:
              content: string | JournalContentBlock[]
              images?: JournalImage[]
      USER_CONFIG_CHANGE:
        description: A person gave a setting another value.
        fields:
          payload:
            fields:
              key: string
              old_value: any
              new_value: any
      AGENT_TURN_REQUESTED:
        description: There is cause to call the model again.
        fields:
          payload:
            fields:
              reason: {enum: [user_message, tool_results, retry, steer, follow_up]}
              retry_attempt?: {type: number, description: Counted from 0.}
      AGENT_TURN_START:
        description: A turn began.
        fields:
          payload:
            fields:
              message_count: number
      AGENT_TURN_END:
        description: A turn is over, though another may follow it.
        fields:
          payload:
            fields:
              tool_calls_count: number
              duration_ms?: number
      AGENT_TURN_COMPLETED:
        description: All the work that a message led to is over.
        fields:
          payload:
            fields:
              reason: {enum: [stop, length, aborted, error]}
              error_message?: string
      AGENT_THINKING_START:
        description: The model began to think.
        fields:
          payload:
            fields:
              model?: string
      AGENT_THINKING_END:
        description: The model stopped thinking.
        fields:
          payload:
            fields:
              duration_ms?: number
      AGENT_MESSAGE_START:
        description: The model began an answer.
        fields:
          payload:
            fields:
              model: JournalModel
      AGENT_MESSAGE_CHUNK:
        description: A piece of an answer. That it is stored like any other event is our decision.
        fields:
          payload:
            fields:
              chunk: any
      AGENT_MESSAGE_END:
        description: A whole answer.
        fields:
          payload:
            fields:
              content: JournalContentBlock[]
              model: JournalModel
              usage: JournalTokenUsage
              stop_reason: {enum: [stop, tool_use, length, error, aborted]}
              error_message?: string
      AGENT_ERROR:
        description: The agent failed.
        fields:
          payload:
            fields:
              error: string
              stack?: string
              retryable?: boolean
              causing_event_id?: string
      LLM_CALL_REQUESTED:
        description: The model is about to be called.
        fields:
          payload:
            fields:
              message_count: number
      LLM_CALL_FAILED:
        description: A call to the model brought no answer.
        fields:
          payload:
            fields:
              error: string
              retryable: boolean
              status_code?: number
      RETRY_SCHEDULED:
        description: A failed call will be made again after a delay.
        fields:
          payload:
            fields:
              attempt: number
              max_attempts: number
              delay_ms: number
              error_message: string
      RETRY_ABORTED:
        description: A failed call will not be made again after all.
        fields:
          payload:
            fields:
              attempt?: number
              reason?: {type: string, description: "Such as `user_interrupt`, `non_retryable` or `runtime_shutdown`."}
              error_message?: string
              scheduled_event_id?: string
      INTENT_TOOL_CALL:
        description: The model wants a tool run.
        fields:
          payload:
            fields:
              tool_call_id: string
              tool_name: string
              arguments: map<any>
              requires_approval: boolean
              classification?: JournalIntentClassification
      INTENT_FILE_EDIT:
        description: The model wants text in a file replaced.
        fields:
          payload:
            fields:
              path: string
              old_text: string
              new_text: string
              requires_approval: boolean
      INTENT_COMMAND_EXEC:
        description: The model wants a command run.
        fields:
          payload:
            fields:
              command: string
              requires_approval: boolean
      TOOL_EXECUTION_START:
        description: A tool began to run.
        fields:
          payload:
            fields:
              tool_call_id: string
              tool_name: string
              arguments: map<any>
      TOOL_EXECUTION_UPDATE:
        description: A running tool said how it is getting on.
        fields:
          payload:
            fields:
              tool_call_id: string
              update: string
              progress?: number
      TOOL_EXECUTION_END:
        description: A tool gave its result.
        fields:
          payload:
            fields:
              tool_call_id: string
              tool_name: string
              result: JournalContentBlock[]
              details?: any
              is_error: boolean
              duration_ms: number
              file_mutations?: JournalFileMutation[]
      TOOL_RESULTS_AGGREGATED:
        description: Every tool that one answer called has its result.
        fields:
          payload:
            fields:
              assistant_message_event_id: string
              tool_call_count: number
              any_error: boolean
      FILE_MUTATION_APPLIED:
        description: A file changed. Older writers put the first three fields inside `mutation`.
        fields:
          payload:
            fields:
              path?: string
              operation?: JournalFileOperation
              diff?: string
              mutation?: JournalFileMutation
              tool_call_id?: string
              tool_name?: string
      COMMAND_EXECUTED:
        description: A command ran to its end.
        fields:
          payload:
            fields:
              command: string
              exit_code: number
              output: string
              duration_ms: number
      BASH_EXECUTION:
        description: A shell command ran that the model had not asked for.
        fields:
          payload:
            fields:
              command: string
              output: string
              stdout?: string
              stderr?: string
              exit_code?: number
              duration_ms?: number
              cwd?: string
              cancelled?: boolean
              truncated?: boolean
              full_output_path?: string
              exclude_from_context?: boolean
      CUSTOM_MESSAGE:
        description: An extension added something of its own to the conversation.
        fields:
          payload:
            fields:
              extension_id: string
              kind: string
              data: any
              display?: boolean | string
      BRANCH_SUMMARY:
        description: What happened on a branch that the conversation has left.
        fields:
          payload:
            fields:
              summary: string
              from_branch?: string
              from_id?: string
              to_branch?: string
      SESSION_CREATED:
        description: A session began. `schedule` comes from later versions of pizza.
        fields:
          payload:
            fields:
              session_id: string
              name?: string
              created_by: {enum: [user_explicit, auto_inferred, fork, schedule]}
      SESSION_BOUNDARY_INFERRED:
        description: What follows was judged to be a new session.
        fields:
          payload:
            fields:
              reason: {enum: [intent_shift, file_drift, time_gap, user_explicit]}
              new_session_id: string
      SESSION_FORKED:
        description: A new session branched off at an event.
        fields:
          payload:
            fields:
              new_session_id: string
              parent_session_id?: string
              fork_at_event_id: string
      SESSION_ENTRY_APPENDED:
        description: An entry of a session that is kept as a tree.
        fields:
          payload:
            fields:
              session_id: string
              entry: any
              leaf_id?: string | null
      COMPACTION_REQUESTED:
        description: There is cause to shorten the context.
        fields:
          payload:
            fields:
              reason: {enum: [manual, threshold, overflow]}
              token_count: number
      COMPACTION_START:
        description: Shortening the context began.
        fields:
          payload:
            fields:
              token_count: number
              target_tokens?: number
      COMPACTION_END:
        description: A summary now stands for what came before `first_kept_event_id`.
        fields:
          payload:
            fields:
              summary: string
              first_kept_event_id: string
              tokens_before: number
              tokens_after?: number
              memory_nodes?: JournalMemoryNode[]
      COMPACTION_ABORTED:
        description: Shortening the context ended with no summary.
        fields:
          payload:
            fields:
              reason?: {type: string, description: "Such as `user_cancelled`, `runtime_shutdown` or `error`."}
              message?: string
              started_event_id?: string
              token_count?: number
      CHECKPOINT_CREATED:
        description: A point in the history was marked.
        fields:
          payload:
            fields:
              checkpoint_id: string
              event_count: number
      MODEL_CHANGED:
        description: Another model was chosen.
        fields:
          payload:
            fields:
              provider: string
              model_id: string
              previous_provider?: string
              previous_model_id?: string
      THINKING_LEVEL_CHANGED:
        description: Another thinking level was chosen.
        fields:
          payload:
            fields:
              level: string
              previous_level?: string
      RUNTIME_ERROR:
        description: What runs the agent failed.
        fields:
          payload:
            fields:
              error: string
              stack?: string
              causing_event_id?: string
