capability: permissions

rules:
  permissions.watch.only_after_asking:
    text: A connection that has never sent `watch_permissions` gets no event of this capability.
    remember:
      has_asked: {initially: false, watch_permissions: true}
    on: permission_request | permission_resolved
    assert: has_asked

  permissions.watch.shown:
    text: When a tool asks, every watcher of its session is shown the request, attached or not.
    scenario:
      - do: must_be_shown
        with: {say: "${params.permission_prompt}"}

  permissions.watch.shown_again:
    text: >-
      A request outlives the connections that saw it: a later watch is shown it, unchanged, before its
      response.
    scenario:
      - do: get_asked
      - drop: abruptly
      - do: join_a
        conn: b
      - do: watch_a
        conn: b
      - let: {again: "${b.received.exists(e, e.type == 'permission_request' && e.permission == asked.permission)}"}
      - send: cancel
        conn: b
      - assert: again

  permissions.watch.only_pending:
    text: A request that has ended is not shown to a later watch.
    scenario:
      - do: get_asked
      - do: reject_and_finish
      - do: watch_a
        conn: b
      - never: permission_request where frame.permission.id == asked.permission.id
        conn: b
        since: prompt

  permissions.watch.scope:
    text: A watch that names a session hears of no other, and one that names none hears of all.
    scenario:
      - do: start_session
        conn: b
      - send: watch_permissions
        conn: b
      - assume: reply.success
      - send: watch_permissions
        conn: c
      - assume: reply.success
      - do: get_asked
      - do: reject_and_finish
      - never: permission_request where frame.sessionId != b.session
        conn: b
        since: prompt
      - expect: permission_request where frame.permission.id == asked.permission.id
        conn: c
        since: prompt

  permissions.watch.survives_attach:
    text: An `attach` does not end a watch.
    scenario:
      - do: get_asked
      - do: watch_a
        conn: b
      - await: permission_request
        conn: b
        since: prompt
      - do: start_session
        conn: b
      - do: reject_and_finish
      - await: permission_resolved
        since: prompt
      - expect: permission_resolved
        conn: b
        since: prompt

  permissions.watch.ends:
    text: After `unwatch_permissions`, which always succeeds, a connection hears nothing more of requests.
    scenario:
      - do: start_session
      - do: watch_a
        conn: b
      - send: unwatch_permissions
        conn: b
      - assert: reply.success
      - do: ask_in_session
        with: {say: "${params.permission_prompt}"}
      - do: reject_and_finish
      - never: permission_request | permission_resolved
        conn: b
        since: prompt

  permissions.request.lifecycle:
    text: A watcher is shown a request before it is told of its end. It is told once, and then nothing follows.
    per: "${frame.type == 'permission_request' ? frame.permission.id : frame.requestId}"
    flow:
      unknown: {permission_request: pending}
      pending: {permission_request: pending, permission_resolved: ended}
      ended:

  permissions.request.distinct_options:
    text: No two options of a request have the same `optionId`.
    on: permission_request
    assert: size(frame.permission.options.map(o, o.optionId).distinct()) == size(frame.permission.options)

  permissions.request.names_call:
    text: A request names its session, and one of that session's tool calls.
    scenario:
      - do: get_asked
      - do: reject_and_finish
      - do: call_is_in_session

  permissions.request.subagent:
    text: A subagent's request reaches the watchers of the session that started it, and can be answered there.
    scenario:
      - do: must_be_shown
        with: {say: "${params.subagent_permission_prompt}"}
      - assert: has(asked.subagent) && asked.subagent
      - do: call_is_in_session
        conn: c

  permissions.request.waits:
    text: A tool call has no result while its request is pending.
    scenario:
      - do: get_asked
      - pause: 200ms
      - send: unwatch_subagent
      - let: {early: "${received.exists(e, e.type == 'tool_result' && e.callId == asked.callId)}"}
      - do: reject_and_finish
      - assert: "!early"

  permissions.answer.accepted:
    text: Any connection may answer a pending request with one of its options, and the tool call then ends.
    scenario:
      - do: get_asked
      - do: choose
        conn: b
        with: {kind: allow_once}
      - assert: reply.success
      - expect: tool_result where frame.callId == asked.callId
        since: prompt
        within: ${params.turn_timeout}
        unless: error
      - do: finish_run

  permissions.answer.told:
    text: Every watcher is told which option was chosen, the one that chose it too.
    scenario:
      - do: get_asked
      - do: watch_a
        conn: b
      - do: reject_and_finish
      - do: told_of_choice
      - do: told_of_choice
        conn: b

  permissions.answer.once:
    text: Of two answers sent at once by different clients, one at most succeeds, and it is the one that counts.
    scenario:
      - do: get_asked
      - do: watch_a
        conn: b
      - do: pick_options
      - send: answer_permission
        with: {requestId: "${asked.permission.id}", optionId: "${options.allow_once}"}
        wait: false
        as: allowing
      - send: answer_permission
        conn: b
        with: {requestId: "${asked.permission.id}", optionId: "${options.reject_once}"}
      - await: response where frame.id == allowing.id
        since: allowing
        as: allowed
      - assume: allowed.success || reply.success
      - assert: allowed.success != reply.success
      - await: permission_resolved where has(frame.optionId)
        since: allowing
        as: ended
      - assert: (ended.optionId == options.allow_once) == allowed.success
      - do: finish_run

  permissions.answer.not_pending:
    text: An answer to a request that is unknown, or was already answered, fails with `not_pending`.
    scenario:
      - send: answer_permission
      - do: refused_as_not_pending
      - do: get_asked
      - do: reject_and_finish
      - do: choose
        with: {kind: allow_once}
      - do: refused_as_not_pending

  permissions.answer.option_not_offered:
    text: An option that was not offered fails with `option_not_offered`, and the request stays pending.
    scenario:
      - do: get_asked
      - send: answer_permission
        with: {requestId: "${asked.permission.id}", optionId: "no-such-option-${tag}"}
      - let: {refusal: "${reply}"}
      - do: choose
        with: {kind: reject_once}
      - assert: "!refusal.success && refusal.error.startsWith('option_not_offered') && reply.success"
      - do: finish_run

  permissions.answer.rejection_fails_call:
    text: A tool call that is refused permission ends as an error.
    level: SHOULD
    scenario:
      - do: get_asked
      - do: reject_and_finish
      - await: tool_result where frame.callId == asked.callId
        since: prompt
        as: result
      - assert: result.isError

  permissions.resolved.option:
    text: A request that ends has an `optionId` if it was answered, and not otherwise.
    on: permission_resolved
    assert: has(frame.optionId) == (frame.outcome == 'answered')

  permissions.cancel.withdraws:
    text: "`cancel` withdraws the session's requests: watchers are told, and a late answer fails with `not_pending`."
    scenario:
      - do: get_asked
      - send: cancel
      - assume: reply.success
      - expect: permission_resolved where frame.requestId == asked.permission.id
        since: prompt
        as: ended
      - assert: ended.outcome == 'withdrawn'
      - do: choose
        with: {kind: allow_once}
      - do: refused_as_not_pending
      - do: finish_run
