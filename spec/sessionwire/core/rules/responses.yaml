capability: core

rules:
  core.response.error:
    text: A response has an `error` if it failed, and only then. A failure has no other payload.
    on: response
    assert: >-
      has(frame.error) == !frame.success
      && (frame.success || !['items', 'sessions', 'models', 'thinkingLevels', 'directory', 'restored'].exists(name, name in frame))

  core.response.unconditional:
    text: "`list_sessions`, `list_models` and `unwatch_subagent` succeed, attached or not."
    on: response to list_sessions | list_models | unwatch_subagent
    assert: frame.success

  core.response.attached:
    text: "`dequeue` and the pickers succeed on a connection that is attached."
    on: response to dequeue | pick_files | pick_commands where session != null && alone
    assert: frame.success

  core.response.no_stray_error:
    text: An `error` goes only to the connection whose frame was not a command, or to the clients of a run.
    scenario:
      - send: list_models
        conn: b
      - do: start_session
      - send: cancel
      - send: set_model
        with: {value: "no-such-model-${tag}"}
      - pause: 100ms
      - assert: "!(a.received + b.received).exists(e, e.type == 'error')"

  core.reload.busy:
    text: "`reload` without `force` fails while a run is in flight."
    scenario:
      - do: start_session
      - do: start_writing
      - send: reload
      - pause: 100ms  # The run may have ended just before, with the state still to come.
      - assume: status != 'idle'
      - assert: "!reply.success"

  core.reload.phases:
    text: A `reload` that is accepted ends in `restarting`, `stranded` or `failed`, told to every connection.
    scenario:
      - send: list_models
        conn: b
      - send: reload
      - assume: reply.success
      - expect: update_state where frame.phase != 'step'
        conn: b
        within: ${params.turn_timeout}
        unless: close
