capability: core

rules:
  core.response.error:
    text: A response has an `error` if it failed, and only then.
    on: response
    assert: has(frame.error) == !frame.success

  core.response.unconditional:
    text: "`list_sessions`, `list_models` and `unwatch_subagent` succeed, attached or not."
    on: response to list_sessions | list_models | unwatch_subagent
    assert: frame.success

  core.pickers.limit:
    text: A picker answers with `items`, and no more of them than `limit`.
    on: response to pick_files | pick_commands where frame.success
    assert: has(frame.items) && (!has(request.limit) || request.limit < 1 || size(frame.items) <= request.limit)

  core.sessions.filter:
    text: "`list_sessions` answers with `sessions`, no more than `limit`, and only those in `cwd`."
    on: response to list_sessions where frame.success
    assert: >-
      has(frame.sessions)
      && (!has(request.limit) || request.limit < 1 || size(frame.sessions) <= request.limit)
      && (!has(request.cwd) || request.cwd == '' || frame.sessions.all(s, s.cwd == request.cwd))

  core.sessions.order:
    text: Sessions are listed by `settledAt`, the newest first.
    needs: spends
    on: response to list_sessions where size(frame.sessions) > 1
    assert: frame.sessions.map(s, s.settledAt) == frame.sessions.map(s, s.settledAt).sort().reverse()

  core.sessions.listed:
    text: A session that has been answered is listed, with a title and its directory.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - send: list_sessions
        conn: b
        with: {limit: 200}
      - assume: has(reply.sessions)
      - assert: reply.sessions.exists(s, s.sessionId == a.session && s.cwd == a.cwd && has(s.title))

  core.sessions.activity:
    text: Every connection, attached or not, is told when a session becomes busy and when it is idle again.
    scenario:
      - send: list_models
        conn: b
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - expect: session_activity where frame.sessionId == a.session && frame.status != 'idle'
        conn: b
        since: prompt
      - expect: session_activity where frame.sessionId == a.session && frame.status == 'idle'
        conn: b

  core.sessions.read:
    text: Attaching to a session that is marked unread clears the mark, and every connection is told.
    scenario:
      - send: list_models
        conn: c
      - do: start_session
      - do: start_run
        with: {say: "${params.long_prompt}"}
      - drop: cleanly
      - await: session_activity where frame.sessionId == a.session && frame.status == 'idle'
        conn: c
        since: prompt
        within: ${params.turn_timeout}
      - send: list_sessions
        conn: c
        with: {limit: 200}
      - assume: reply.sessions.exists(s, s.sessionId == a.session && has(s.unread) && s.unread)
      - do: join_a
        conn: b
      - expect: session_read where frame.sessionId == a.session
        conn: c
      - send: list_sessions
        conn: c
        with: {limit: 200}
      - assert: "!reply.sessions.exists(s, s.sessionId == a.session && has(s.unread) && s.unread)"

  core.models.listed:
    text: "`list_models` answers with `models` and `thinkingLevels`."
    on: response to list_models where frame.success
    assert: has(frame.models) && has(frame.thinkingLevels)

  core.dirs.listed:
    text: "`list_dirs` succeeds only for an absolute path, and then answers with `directory`."
    on: response to list_dirs where frame.success
    assert: has(frame.directory) && request.path.matches('^\\s*([/~\\\\]|[A-Za-z]:)')

  core.dirs.missing:
    text: "`list_dirs` lists the session's directory, and fails for one that does not exist."
    scenario:
      - do: start_session
      - send: list_dirs
        with: {path: "${cwd}"}
      - assert: reply.success
      - send: list_dirs
        with: {path: "${cwd}/no-such-directory-${tag}"}
      - assert: "!reply.success"

  core.settings.model:
    text: "`set_model` with a listed model succeeds, and the state shows it before the response."
    scenario:
      - do: start_session
      - send: list_models
      - assume: size(reply.models) > 0
      - let: {chosen: "${reply.models[size(reply.models) - 1].id}"}
      - send: set_model
        with: {value: "${chosen}"}
      - assert: reply.success && model == chosen

  core.settings.thinking:
    text: "`set_thinking` with a listed level succeeds, and the state shows it before the response."
    scenario:
      - do: start_session
      - send: list_models
      - let: {chosen: "${(reply.thinkingLevels.filter(level, level != thinking) + reply.thinkingLevels)[0]}"}
      - send: set_thinking
        with: {value: "${chosen}"}
      - assert: reply.success && thinking == chosen

  core.settings.cwd:
    text: "`set_cwd` fails for a directory that does not exist; otherwise it invalidates every picker."
    scenario:
      - do: start_session
      - let: {home: "${cwd}"}
      - send: set_cwd
        with: {value: "${home}/no-such-directory-${tag}"}
      - assert: "!reply.success && cwd == home"
      - send: set_cwd
        with: {value: "${home}"}
      - assert: reply.success
      - expect: picker_invalidate where frame.scope == 'all'

  core.settings.move_keeps_history:
    text: A session's history goes on growing after `set_cwd`.
    level: SHOULD
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.prompt}"}
      - send: set_cwd
      - do: start_run
        with: {say: "${params.prompt}"}
      - do: finish_run
      - expect: message where frame.role == 'assistant'
        since: prompt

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
