capability: core

patience: ${params.reply_timeout}

replies:
  response:
    to: any
    by: response
    match: id
    within:
      # These wait for the agent, and may wait for the whole run.
      cancel | set_cwd | set_model | set_thinking: ${params.turn_timeout}

connection:
  barrier: unwatch_subagent
  states:
    detached:
      description: The connection has not asked to join a session.
      events: response | error | attached | session_activity | session_read | sessions_changed | update_state
      on:
        attach: attaching
    attaching:
      description: The client has sent `attach`, and none has succeeded yet.
      events: response | error | attached | session_activity | session_read | sessions_changed | update_state
      on:
        attached: attached
    attached:
      description: The connection belongs to one session, until the next `attach` that succeeds.

  refusals:
    not_json:
      text: A frame that is not JSON gets an `error`, and the connection stays open.
      when: malformed syntax
      gets: error
    not_a_command:
      text: JSON without a string `id` and a string `type` gets an `error`, and the connection stays open.
      when: malformed where !(has(frame.id) && type(frame.id) == string && has(frame.type) && type(frame.type) == string)
      gets: error
    unknown_command:
      text: A command of an unknown type gets a failed response, and the connection stays open.
      when: malformed unknown
      gets: response where !frame.success
    wrong_version:
      text: An `attach` for any protocol version but the number 1 gets a failed response, then close 4001.
      when: malformed fields where frame.type == 'attach' && !(has(frame.protocolVersion) && frame.protocolVersion == 1)
      gets:
        - response where !frame.success
        - close 4001
    bad_fields:
      text: A command with a missing or mistyped field still gets a response, whether or not it is carried out.
      when: malformed fields
      gets: response
    too_big:
      text: A frame over 16 MiB closes the connection.
      level: SHOULD
      when: malformed oversized
      gets: close
    not_attached:
      text: A command that acts on a session fails on a connection that has not attached to one.
      in: detached
      when: any except attach | list_sessions | list_models | list_dirs | unwatch_subagent | reload
      gets: response where !frame.success

logs:
  history:
    description: A session's durable events. `seq` rises with gaps, and need not start at 1.
    entries: message | tool_result | notice
    position: seq
    stream: sessionId
    resume: attach
    after: fromSeq
    opened: attached
    caught_up: response to attach
    durable: true
    needs: spends
