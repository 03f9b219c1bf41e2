capability: core

rules:
  core.settings.cwd:
    text: Every client is told the directory that the session was last given.
    per: ${session}
    model:
      - set: response to set_cwd where frame.success && request.value in seen.dirs
        value: ${request.value}
      - set: response to set_cwd where frame.success
      - report: attached
        per: ${frame.sessionId}
        value: ${frame.cwd}
        fresh: true
      - report: session_state
        value: ${frame.cwd}
      - due: session_state
        until: attached

  core.settings.model:
    text: Every client is told the model that the session was last given.
    per: ${session}
    model:
      - set: response to set_model where frame.success && request.value in seen.models
        value: ${request.value}
      - set: response to set_model where frame.success
      # An agent that was never given a model may pick one as it starts.
      - set: session_state where session in seen.prompted && !(session in seen.given_model)
        value: ${frame.model}
      - report: session_state
        value: ${frame.model}
        fresh: just_joined
      - due: session_state
        until: attached

  core.settings.thinking:
    text: Every client is told the thinking level that the session was last given, until its model changes.
    per: ${session}
    model:
      - set: response to set_thinking where frame.success && request.value in levels
        value: ${request.value}
      - set: response to set_thinking | set_model where frame.success
      - set: session_state where session in seen.prompted && !(session in seen.given_level)
        value: ${frame.thinking}
      - report: session_state
        value: ${frame.thinking}
        fresh: just_joined
      - due: session_state
        until: attached

  core.settings.accepted:
    text: "`set_model` with a listed model succeeds, as does `set_thinking` with a listed level."
    on: >-
      response to set_model | set_thinking where session != null && alone
      && request.value in (request.type == 'set_model' ? seen.models : levels)
    assert: frame.success

  core.settings.announced:
    text: A setting's `session_state` comes before its response, as does the `picker_invalidate` of `set_cwd`.
    remember:
      stated:
        set_cwd | set_model | set_thinking: false
        session_state: true
      invalidated:
        set_cwd: false
        picker_invalidate where frame.scope == 'all': true
    on: response to set_cwd | set_model | set_thinking where frame.success && alone
    assert: stated && (invalidated || request.type != 'set_cwd')

  core.settings.applied:
    text: The state that comes before a setting's response shows the new value.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - do: change_settings
      - assert: model == new_model && thinking == new_level
      - send: list_models
      - let: {offered: "${reply.thinkingLevels}"}
      - do: join_a
        conn: c
      - send: list_models
        conn: c
      - assert: reply.thinkingLevels == offered
      - do: find_other_dir
      - send: set_cwd
        with: {value: "${other_dir}"}
      - assert: reply.success && cwd == other_dir
      - expect: picker_invalidate where frame.scope == 'all' && frame.cwd == other_dir
      - do: join_a
        conn: c

  core.settings.kept:
    text: A run does not undo a setting that was made before it or during it.
    scenario:
      - do: start_session
      - do: change_settings
      - do: start_writing
      - do: change_settings
      - do: finish_run
      - do: join_a
        conn: b
      - assert: b.model == new_model && b.thinking == new_level

  core.settings.mid_run:
    text: A setting that is sent during a run goes to that session, even if its sender has moved on.
    scenario:
      - do: start_session
      - do: join_a
        conn: b
      - send: list_models
      - do: find_other_dir
      - do: start_writing
      - {send: set_thinking, wait: false, as: level}
      - {send: set_cwd, with: {value: "${other_dir}"}, wait: false, as: move}
      - send: unwatch_subagent
      - pause: 50ms
      - do: start_session
      - {await: "response where frame.id == move.id && frame.success", since: move, within: "${params.turn_timeout}",
         unless: "response where frame.id == move.id"}
      - {await: "response where frame.id == level.id", since: level, within: "${params.turn_timeout}"}
      - await: session_state where frame.status == 'idle'
        conn: b
        since: level
        within: ${params.turn_timeout}
      # The models of the settings judge the rest of what both sessions now report.
      - {send: attach, conn: c, with: {sessionId: "${a.session}"}}
      - {send: attach, conn: c, with: {sessionId: "${b.session}"}}
      - assert: c.cwd == other_dir

  core.settings.unknown:
    text: "`set_cwd` fails for a directory that does not exist, and `set_model` for a value that matches no model."
    scenario:
      - do: start_session
      - send: set_cwd
        with: {value: "${cwd}/no-such-directory-${tag}"}
      - assert: "!reply.success"
      - send: set_model
        with: {value: "no-such-model-${tag}"}
      - assert: "!reply.success"
      - do: join_a
        conn: b

  core.settings.model_match:
    text: Part of an id chooses a model if it matches that one alone, and fails if it matches several.
    scenario:
      - do: start_session
      - send: list_models
      - let: {all: "${reply.models}"}
      - assume: size(all) > 1
      - let:
          last: ${all[size(all) - 1]}
          shared: ${all.map(m, m.provider).filter(name, size(all.filter(m, m.provider == name)) > 1)}
      - send: set_model
        with: {value: "${(shared + [''])[0]}/"}
      - assert: "!reply.success"
      # Matching may be fuzzy, so the name must not even be scattered through another's id or label.
      - let: {name: "${last.id.substring(size(last.provider) + 1)}"}
      - let: {letters: "(?i)${name.split('').filter(c, c.matches('[A-Za-z0-9]')).join('.*')}"}
      - send: set_model
        with: {value: "${name}"}
      - assert: >-
          all.exists(m, m != last && (m.id + ' ' + m.label).matches(letters)) || (reply.success && model == last.id)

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

  core.models.listed:
    text: "`list_models` answers with `models`, each under its provider, and with `thinkingLevels`, empty if unattached."
    on: response to list_models where frame.success
    assert: >-
      has(frame.models) && has(frame.thinkingLevels)
      && frame.models.all(m, m.id.startsWith(m.provider + '/'))
      && (session != null || !alone || frame.thinkingLevels == [])

  core.state.label:
    text: A model has the same `modelLabel` in every state.
    model:
      - report: session_state where has(frame.modelLabel)
        per: ${frame.model}
        value: ${frame.modelLabel}

  core.state.fields:
    text: The four git fields of a state come together, and `heldBy` comes only with `writable` false.
    on: session_state
    assert: >-
      ['dirtyCount', 'ahead', 'behind'].all(name, (name in frame) == has(frame.branch))
      && !(frame.writable && has(frame.heldBy))

  core.state.cost:
    text: A session's `cost` never falls.
    per: ${session}
    remember:
      spent: {initially: 0, session_state: "${frame.cost}"}
    on: session_state
    assert: frame.cost >= spent
