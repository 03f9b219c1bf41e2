capability: permissions

replies:
  permission_response:
    to: any
    by: response
    match: id

parameters:
  permission_prompt:
    description: >-
      A message that makes one tool ask for permission, once, with an option to allow once and one to reject
      once. The suite gives both answers, so the tool must be harmless, and the request must not expire
      within `turn_timeout`.
  subagent_permission_prompt:
    description: A message that makes a subagent's tool ask in the same way.

remember:
  watch_alone:  # At a response: no other of these commands overlapped with the one that it answers.
    watch_permissions | unwatch_permissions | attach: ${size(pending) == 0}
  own_request:
    permission_request where frame.sessionId in seen.session: ${frame.permission}

# Outside its scenarios the suite answers only the requests of its own sessions, and grants nothing.
links:
  watch_permissions.sessionId: ["${session}", "no-such-session-${tag}", {one_of: "${seen.session}"}]
  answer_permission.requestId: ["${tag}", "${own_request.id}"]
  answer_permission.optionId:
    - ${tag}
    - ${own_request.options.filter(o, o.kind == 'reject_once')[0].optionId}

routines:
  watch_a:
    - send: watch_permissions
      with: {sessionId: "${a.session}"}
    - assume: reply.success

  ask_in_session:
    - do: watch_a
    - do: start_run
    - await: permission_request where frame.sessionId == session
      since: prompt
      within: ${params.turn_timeout}
      unless: error
      as: asked

  get_asked:
    - do: start_session
    - do: ask_in_session
      with: {say: "${params.permission_prompt}"}

  # The sender leaves, or else a request that is never shown would be reported as a run that hangs.
  must_be_shown:
    - do: start_session
    - send: watch_permissions
      conn: b
      with: {sessionId: "${a.session}"}
    - assert: reply.success
    - do: start_run
    - drop: cleanly
    - expect: permission_request
      conn: b
      since: prompt
      within: ${params.turn_timeout}
      unless: session_activity where frame.sessionId == a.session && frame.status == 'idle'
      as: asked
    - do: join_a
      conn: c
    - do: reject_and_finish
      conn: c

  pick_options:
    - let:
        options:
          allow_once: ${asked.permission.options.filter(o, o.kind == 'allow_once')[0].optionId}
          reject_once: ${asked.permission.options.filter(o, o.kind == 'reject_once')[0].optionId}

  choose:
    - do: pick_options
    - send: answer_permission
      with: {requestId: "${asked.permission.id}", optionId: "${options[kind]}"}

  reject_and_finish:
    - do: choose
      with: {kind: reject_once}
    - assume: reply.success
    - do: finish_run

  refused_as_not_pending:
    - assert: "!reply.success && reply.error.startsWith('not_pending')"

  told_of_end:
    - expect: permission_resolved where frame.requestId == asked.permission.id
      since: prompt
      as: ended

  call_is_in_session:
    - assert: asked.sessionId == session
    - expect: tool_result where frame.callId == asked.callId
      since: prompt
