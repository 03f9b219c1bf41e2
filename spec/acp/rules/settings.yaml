rules:
  modes.current_is_listed:
    text: A session's current mode is one of those that it lists.
    level: SHOULD
    on: response to session/new | session/load | session/resume where frame.result.modes != null
    assert: frame.result.modes.availableModes.exists(each, each.id == frame.result.modes.currentModeId)

  modes.set:
    text: An agent that lists modes accepts a listed one, and answers any other with error -32602.
    level: SHOULD
    scenario:
      - do: begin
      - assume: mode != null
      - send: session/set_mode
      - assert: has(reply.result)
      - send: session/set_mode
        with: {params: {modeId: no-such-mode}}
      - assert: reply.error.code == -32602

  modes.update_is_listed:
    text: A mode that the agent changes to is one of those that the session lists.
    level: SHOULD
    per: "${request == null ? frame.params.sessionId : request.method == 'session/new' ? frame.result.sessionId : request.params.sessionId}"
    remember:
      listed:
        response to session/new | session/load | session/resume: ${frame.result.modes.availableModes.map(each, each.id)}
    on: session/update where frame.params.update.sessionUpdate == 'current_mode_update' && listed != null
    assert: frame.params.update.currentModeId in listed

  config.current_is_listed:
    text: The value of a `select` option is one of those that it lists.
    level: SHOULD
    on: &with_options >-
      server response | session/update where
      size(has(frame.result) ? frame.result.configOptions : frame.params.update.configOptions) > 0
    assert: >-
      (has(frame.result) ? frame.result : frame.params.update).configOptions.all(option, option.type != 'select'
      || option.options.exists(each, has(each.group) ? each.options.exists(one, one.value == option.currentValue)
      : each.value == option.currentValue))

  config.unique_ids:
    text: The options of a session have different ids.
    level: SHOULD
    on: *with_options
    assert: >-
      [(has(frame.result) ? frame.result : frame.params.update).configOptions.map(option, option.id)]
      .all(ids, size(distinct(ids)) == size(ids))

  config.boolean_if_offered:
    text: Options of the type `boolean` go only to a client that offered to take them.
    on: *with_options
    assert: >-
      (has(frame.result) ? frame.result : frame.params.update).configOptions.all(option, option.type != 'boolean')
      || client_offers.session.configOptions.boolean != null

  config.shows_value:
    text: The answer to `session/set_config_option` shows the value that was set.
    remember:
      overlapping:
        initially: false
        session/set_config_option | session/set_mode: >-
          ${'session/set_config_option' in pending || 'session/set_mode' in pending}
    # The agent may change an option itself during a turn.
    on: >-
      response to session/set_config_option where has(frame.result) && !overlapping && size(busy) == 0
      && request.params.value != 'no-such-value' && request.params.sessionId in active
      && options.exists(option, option.id == request.params.configId)
    assert: >-
      frame.result.configOptions.exists(option,
      option.id == request.params.configId && option.currentValue == request.params.value)

  config.answers_all:
    text: Setting an option is answered with every option of the session.
    scenario:
      - do: begin
      - assume: options.exists(each, each.type == 'select')
      - send: session/set_config_option
      - assert: has(reply.result)
      # The agent may have dropped an option meanwhile, and said so.
      - assume: "!received.exists(each, has(each.params) && has(each.params.update) && has(each.params.update.configOptions))"
      - assert: options.all(option, reply.result.configOptions.exists(each, each.id == option.id))

  config.keeps_value:
    text: An option keeps the value that it was given, and the same option of another session is not affected.
    level: SHOULD
    scenario:
      - do: begin
      - let: {first: "${session}"}
      - do: open
      - let:
          option: ${options.filter(each, each.id == params.option)[0]}
          witness: ${options.filter(each, each.id != params.option && each.type == 'select')[0]}
      - let:
          value: >-
            ${flatten(option.options.map(each, has(each.group) ? each.options : [each]))
            .map(each, each.value).filter(each, each != option.currentValue)[0]}
      - send: session/set_config_option
        with: {params: {configId: "${option.id}", value: "${value}"}}
      - assert: has(reply.result)
      - let: {changed: "${reply.result.configOptions}"}
      # Nothing reads the options back but setting another to the value that it has.
      - send: session/set_config_option
        with:
          params: {configId: "${witness.id}", value: "${changed.filter(each, each.id == witness.id)[0].currentValue}"}
      - assert: reply.result.configOptions.exists(each, each.id == option.id && each.currentValue == value)
      - send: session/set_config_option
        with: {params: {sessionId: "${first}", configId: "${witness.id}", value: "${witness.currentValue}"}}
      - let: {elsewhere: "${reply.result.configOptions}"}
      - send: session/set_config_option
        with: {params: {configId: "${option.id}", value: "${option.currentValue}"}}
      - assert: elsewhere.exists(each, each.id == option.id && each.currentValue == option.currentValue)

  config.refuses:
    text: An option or a value that the session does not list gets error -32602.
    level: SHOULD
    scenario:
      - do: begin
      - assume: options.exists(each, each.type == 'select')
      - send: session/set_config_option
        with: {params: {value: no-such-value}}
      - assert: reply.error.code == -32602
      - send: session/set_config_option
        with: {params: {configId: no-such-option, value: no-such-value}}
      - assert: reply.error.code == -32602
