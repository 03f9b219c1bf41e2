capability: core

rules:
  core.sessions.listed:
    text: Every session that has been answered is listed once, under its directory.
    needs: spends
    per: ${session}
    model:
      - set: message where frame.role == 'assistant' && cwd != null
        value: ${cwd}
      # pim goes on listing a session under the directory that it began in.
      - forget: set_cwd
      - list: response to list_sessions where frame.success
        each: ${frame.sessions}
        per: ${item.sessionId}
        value: ${item.cwd}
        filter: "!has(request.cwd) || request.cwd == '' || value == request.cwd"
        complete: "size(frame.sessions) < (has(request.limit) ? request.limit : 50)"

  core.sessions.filter:
    text: "`list_sessions` answers with `sessions`, and no more of them than `limit`."
    on: response to list_sessions where frame.success
    assert: "has(frame.sessions) && size(frame.sessions) <= (has(request.limit) ? request.limit : 50)"

  core.sessions.order:
    text: Sessions are listed by `settledAt`, the newest first.
    needs: spends
    on: response to list_sessions where size(frame.sessions) > 1
    assert: frame.sessions.map(s, s.settledAt) == frame.sessions.map(s, s.settledAt).sort().reverse()

  core.sessions.fields:
    text: A listed session has its times in milliseconds, `unread` only if true, and `status` only if busy.
    needs: spends
    on: response to list_sessions where size(frame.sessions) > 0
    assert: >-
      frame.sessions.all(s, s.createdAt > 1e11 && s.settledAt > 1e11
      && (!has(s.unread) || s.unread) && (!has(s.status) || s.status != 'idle'))

  core.sessions.unchanging:
    text: A session's `createdAt` never changes, nor does its `title` once it has one.
    needs: spends
    model:
      - report: response to list_sessions where frame.success
        each: ${frame.sessions.filter(s, has(s.title) && s.sessionId in seen.session)}
        per: ${item.sessionId}
        value: ${[item.createdAt, item.title]}

  core.sessions.settled:
    text: However a run ends, `settledAt` is then no earlier than the message that it answered.
    needs: spends
    remember:
      said_at:
        message where frame.role == 'user': ${frame.timestamp}
        attached: null
      floor:
        list_sessions where size(pending) == 0 && status == 'idle' && last_message.role == 'assistant': ${said_at}
        client any: null
    on: response to list_sessions where floor != null
    assert: frame.sessions.all(s, s.sessionId != session || s.settledAt >= floor)

  core.sessions.limit_last:
    text: "`limit` counts the sessions that `cwd` lets through, and keeps the recent ones."
    scenario:
      - do: start_session
      - do: find_other_dir
      - send: attach
        conn: b
        with: {cwd: "${other_dir.startsWith(a.cwd + '/') ? other_dir : a.cwd}"}
      - assume: reply.success
      - do: whole_run
        conn: b
        with: {say: "${params.prompt}"}
      - do: whole_run
        with: {say: "${params.prompt}"}
      - send: list_sessions
        with: {cwd: "${b.cwd}", limit: 1}
      - assert: size(reply.sessions) == 1
      - send: list_sessions
        with: {cwd: "${a.cwd}", limit: 200}
      - assert: reply.sessions.exists(s, s.sessionId == a.session)

  core.sessions.summary:
    text: >-
      A session's `title` is its first message, its `createdAt` stays, its `settledAt` moves only when a run
      ends, and it has a `status` while it is busy.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "  ${params.prompt}"}
      - do: look_up_a
      - assert: size(row) == 1 && has(row[0].title) && !has(row[0].status)
      - let: {first: "${row[0]}"}
      # It may be shortened, and then end in an ellipsis.
      - assert: size(first.title) > 3 && prompt.text.trim().startsWith(first.title.substring(0, size(first.title) - 3))
      - pause: 20ms
      - do: start_writing
      - do: look_up_a
      - await: response where frame.id == reply.id
        as: listed
      - let: {during: "${row[0]}"}
      - await: text_delta
        since: listed
        unless: message_retire | turn_end
      - assert: during.settledAt == first.settledAt && has(during.status)
      - do: finish_run
      - do: look_up_a
      - assert: row[0].settledAt > first.settledAt && !has(row[0].status)
      - assert: row[0].title == first.title && row[0].createdAt == first.createdAt

  core.sessions.activity:
    text: Every connection, wherever it is attached, is told of each change in a session's status.
    scenario:
      - send: list_models
        conn: b
      - do: start_session
        conn: c
      - do: start_session
      - do: whole_run
        with: {say: "${params.tool_prompt}"}
      - do: hear_of_run
        conn: a
      - do: hear_of_run
        conn: b
      - do: hear_of_run
        conn: c

  core.sessions.changed:
    text: Every connection is told when the list of sessions has changed.
    scenario:
      - send: list_models
        conn: b
      - do: start_session
        conn: c
      - send: attach
        as: started
      - assume: reply.success
      - do: whole_run
        with: {say: "${params.prompt}"}
      - {expect: sessions_changed, conn: a, since: started}
      - {expect: sessions_changed, conn: b, since: started}
      - {expect: sessions_changed, conn: c, since: started}

  core.sessions.read:
    text: A run that ends after its last client has gone leaves the session unread, until any client attaches.
    scenario:
      - send: list_models
        conn: c
      - do: start_session
        conn: d
      - do: start_session
      - do: start_writing
      - let: {left: "${session}"}
      - drop: cleanly
      - do: unread_until_joined

  core.sessions.unread:
    text: A client that has turned to another session no longer keeps the first one read.
    scenario:
      - send: list_models
        conn: c
      - do: start_session
        conn: d
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - do: start_writing
      - let: {left: "${session}"}
      - do: start_session
      - do: unread_until_joined

  core.sessions.watched:
    text: A run that ends with a client attached does not leave the session unread.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - drop: cleanly
        conn: b
      - do: whole_run
        with: {say: "${params.prompt}"}
      - do: look_up_a
      # A server may set the mark, and clear it a moment later.
      - let: {marked: "${row.exists(s, has(s.unread))}"}
      - expect: "session_read | response where frame.type == 'response' ? !marked : frame.sessionId == session"
        since: began
      - do: look_up_a
      - assert: "!row.exists(s, has(s.unread))"

routines:
  hear_of_run:
    - expect: session_activity where frame.sessionId == a.session && frame.status != 'idle'
      since: prompt
    - expect: session_activity where frame.sessionId == a.session && frame.status == 'idle'
    - assert: >-
        a.received.filter(e, e.type == 'session_state' && e.status in ['thinking', 'tool']).all(shown,
        received.exists(e, e.type == 'session_activity' && e.sessionId == a.session && e.status == shown.status))

  # The session `left` has a run in flight and no client. c is not attached, and d is attached elsewhere.
  unread_until_joined:
    - pause: 100ms
    - send: list_models
      conn: c
    - assume: >-
        c.received.filter(e, e.type == 'session_activity' && e.sessionId == left).map(e, e.status).reverse()[0] != 'idle'
    - await: session_activity where frame.sessionId == left && frame.status == 'idle'
      conn: c
      within: ${params.turn_timeout}
    - pause: 100ms
    - do: start_session
      conn: d
    - {send: list_sessions, conn: c, with: {limit: 200}}
    - {send: list_sessions, conn: c, with: {limit: 200}}
    - assert: reply.sessions.exists(s, s.sessionId == left && has(s.unread))
    - send: attach
      conn: b
      with: {sessionId: "${left}", fromSeq: "${a.last_seq}"}
    - assume: reply.success
    - {expect: "session_read where frame.sessionId == left", conn: c}
    - {expect: "session_read where frame.sessionId == left", conn: d}
    - {send: list_sessions, conn: c, with: {limit: 200}}
    - assert: "!reply.sessions.exists(s, s.sessionId == left && has(s.unread))"
