capability: permissions

rules:
  permissions.watch.only_after_asking:
    text: A connection that has never sent `watch_permissions` gets no event of this capability.
    remember:
      has_asked: {initially: false, watch_permissions: true}
    on: permission_request | permission_resolved
    assert: has_asked

  permissions.watch.accepted:
    text: "`unwatch_permissions` succeeds, as does a watch of every session or of the connection's own."
    on: >-
      response to watch_permissions | unwatch_permissions
      where !has(request.sessionId) || (watch_alone && request.sessionId == session)
    assert: frame.success

  permissions.watch.scope:
    text: A connection hears only of the session that its latest watch names, if it names one.
    remember:
      watched:
        response to watch_permissions where frame.success: "${watch_alone && has(request.sessionId) ? request.sessionId : null}"
    on: permission_request | permission_resolved where watched != null && !('watch_permissions' in pending)
    assert: frame.sessionId == watched

  permissions.watch.ends:
    text: After `unwatch_permissions` a connection hears nothing more of requests.
    remember:
      unwatched:
        initially: false
        response to unwatch_permissions: ${watch_alone}
        watch_permissions: false
    on: permission_request | permission_resolved
    assert: "!unwatched"

  permissions.watch.shown:
    text: When a tool asks, every watcher of its session is shown the request, attached or not.
    scenario:
      - do: must_be_shown
        with: {say: "${params.permission_prompt}"}

  permissions.watch.shown_again:
    text: >-
      A request outlives the connections that saw it: a later watch is shown it before its response.
    scenario:
      - do: get_asked
      - drop: abruptly
      - do: join_a
        conn: b
      - do: watch_a
        conn: b
      - {send: watch_permissions, conn: c}
      - let:
          again: >-
            ${[b.received, c.received].all(events,
            events.exists(e, e.type == 'permission_request' && e.permission.id == asked.permission.id))}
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

  permissions.watch.all_watchers:
    text: A request is shown to a watcher that is attached, and to one that names no session.
    scenario:
      - do: start_session
      - do: watch_a
        conn: b
      - {send: watch_permissions, conn: c}
      - assume: reply.success
      - do: watch_a
        conn: d
      - do: start_session
        conn: d
      - {send: watch_permissions, conn: d, with: {sessionId: "${d.session}"}}
      - do: watch_a
      - do: start_run
        with: {say: "${params.permission_prompt}"}
      - await: permission_request
        conn: b
        since: prompt
        within: ${params.turn_timeout}
        as: asked
      - do: reject_and_finish
      - {expect: permission_request where frame.permission.id == asked.permission.id, since: prompt}
      - {expect: permission_request where frame.permission.id == asked.permission.id, since: prompt, conn: c}

  permissions.watch.oldest_first:
    text: A new watch is shown the pending requests in the order in which they were made.
    scenario:
      - do: get_asked
      - let: {older: "${asked.permission.id}"}
      - do: start_session
        conn: b
      - {send: watch_permissions, conn: b, with: {sessionId: "${b.session}"}}
      - do: start_run
        conn: b
        with: {say: "${params.permission_prompt}"}
      - {await: permission_request, conn: b, since: prompt, within: "${params.turn_timeout}", unless: error, as: asked}
      - {send: watch_permissions, conn: c}
      - let: {shown: "${c.received.filter(e, e.type == 'permission_request').map(e, e.permission.id)}"}
      - {send: cancel, conn: a}
      - {send: cancel, conn: b}
      - assume: older in shown || asked.permission.id in shown
      - assert: shown.filter(id, id in [older, asked.permission.id]).distinct() == [older, asked.permission.id]

  permissions.watch.unknown_session:
    text: A watch of an unknown session fails, and leaves the earlier watch in place.
    scenario:
      - do: get_asked
      - send: watch_permissions
        with: {sessionId: "no-such-session-${tag}"}
      - let: {refusal: "${reply}"}
      - do: reject_and_finish
      - assert: "!refusal.success"
      - do: told_of_end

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

  permissions.request.outlives_watch:
    text: A request stays pending when its last watcher sends `unwatch_permissions`.
    scenario:
      - do: get_asked
      - send: unwatch_permissions
      - do: choose
        with: {kind: reject_once}
      - assert: reply.success
      - do: finish_run

  permissions.request.lifecycle:
    text: A watcher is shown a request before it is told of its end. It is told once, and then nothing follows.
    per: "${frame.type == 'permission_request' ? frame.permission.id : frame.requestId}"
    flow:
      unknown: {permission_request: pending}
      pending: {permission_request: pending, permission_resolved: ended}
      ended:

  permissions.request.same:
    text: A request is the same for every watcher and at every time, and no other has its id.
    model:
      - report: permission_request
        per: ${frame.permission.id}
        value: >-
          ${[frame.permission.title, frame.permission.options.map(o, [o.optionId, o.name, o.kind]),
          ['sessionId', 'callId', 'subagent', 'expiresAt'].map(name, name in frame ? frame[name] : null),
          has(frame.view) ? ['title', 'label', 'labelTone', 'icon', 'summary', 'body']
          .map(name, name in frame.view ? frame.view[name] : null) : null]}

  permissions.request.expiry:
    text: "`expiresAt` is in milliseconds."
    on: permission_request
    assert: "!has(frame.expiresAt) || frame.expiresAt > 1e11"

  permissions.request.distinct_options:
    text: No two options of a request have the same `optionId`.
    on: permission_request
    assert: size(frame.permission.options.map(o, o.optionId).distinct()) == size(frame.permission.options)

  permissions.request.names_call:
    text: A request names its session, and one of that session's tool calls, and says `subagent` only for one.
    scenario:
      - do: get_asked
      - do: reject_and_finish
      - do: call_is_in_session
      - assert: "!has(asked.subagent) || !asked.subagent"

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

  permissions.request.status:
    text: A session whose request is pending has the status `tool`.
    scenario:
      - do: get_asked
      - do: join_a
        conn: b
      - do: reject_and_finish
      - {expect: session_state where frame.status == 'tool', conn: b, since: prompt}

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
    text: Every watcher is told that a request was answered, the one that answered it too.
    scenario:
      - do: get_asked
      - do: watch_a
        conn: b
      - do: reject_and_finish
      - do: told_of_end
      - assert: ended.outcome == 'answered'
      - do: told_of_end
        conn: b

  permissions.answer.counts:
    text: The option that watchers are told of is the one whose answer succeeded.
    initially: null
    model:
      - set: response to answer_permission where frame.success
        per: ${request.requestId}
        value: ${request.optionId}
      - report: permission_resolved where frame.outcome == 'answered' && frame.sessionId in seen.session
        per: ${frame.requestId}
        value: ${frame.optionId}

  permissions.answer.once:
    text: Of two answers sent at once by different clients, exactly one succeeds.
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
      - assert: allowed.success != reply.success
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

  permissions.resolved.session:
    text: A request ends in the session in which it was made.
    model:
      - report: permission_request | permission_resolved
        per: "${has(frame.requestId) ? frame.requestId : frame.permission.id}"
        value: ${frame.sessionId}

  permissions.resolved.same:
    text: Every watcher is told of the same outcome.
    model:
      - report: permission_resolved
        per: ${frame.requestId}
        value: ${frame.outcome}

  permissions.cancel.withdraws:
    text: "`cancel` withdraws the session's requests: watchers are told, and a late answer fails with `not_pending`."
    scenario:
      - do: get_asked
      - send: cancel
      - assume: reply.success
      - do: told_of_end
      - assert: ended.outcome == 'withdrawn'
      - do: choose
        with: {kind: allow_once}
      - do: refused_as_not_pending
      - do: finish_run
