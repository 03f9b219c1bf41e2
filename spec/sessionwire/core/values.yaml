capability: core

parameters:
  prompt:
    description: A harmless message that the agent answers quickly. The suite appends a tag to it.
    default: "Reply with the one word ok, and use no tools. Ignore the test label that follows:"
  long_prompt:
    description: A harmless message whose answer takes long enough to be steered or cancelled.
    default: "Count from 1 to 60, one number a line, and use no tools. Ignore the test label that follows:"
  long_answer_end:
    description: Text that is sure to come near the end of the answer to `long_prompt`, and no earlier.
  tool_prompt:
    description: A message that makes the agent call a tool that changes nothing.
    default: "Use a tool to list the current directory, and change nothing. Ignore the test label that follows:"
  image_prompt:
    description: A message that makes a tool show an `image` block.
  subagent_prompt:
    description: A message that makes the agent start a subagent.
  subagent_tool:
    description: The name of the tool that starts a subagent.
    default: subagent
  failing_prompt:
    description: A message whose model call fails.
  reply_timeout:
    description: Seconds that the server may take over anything that does not wait for the agent.
    type: number
    default: 10
  turn_timeout:
    description: Seconds that the agent may take over one of these prompts.
    type: number
    default: 120
    check_only: true  # A real turn may take any time.

remember:
  session:
    attached: ${frame.sessionId}
  cwd:
    attached | session_state: ${frame.cwd}
  model:
    session_state: ${frame.model}
  thinking:
    session_state: ${frame.thinking}
  status:
    session_state: ${frame.status}
  last_seq:
    attached: 0
    message | tool_result | notice: ${frame.seq}
  joining:
    attach: ${frame}
  just_joined:
    attached: true
    session_state: false
  saw_idle:
    session_state where frame.status == 'idle': true
    session_state where batch != null: false
  writing:  # The run has really begun.
    initially: false
    message_start: true
    attached: false
    session_state where frame.status == 'idle': false
  read_from:
    attached: ${joining.fromSeq}
  head:
    attached: ${frame.head}
  last_message:
    message: ${frame}
    attached: null
  last_text:
    user_message where frame.text.startsWith(params.prompt): ${frame.text}
  call:
    tool_call: ${frame.callId}
  alone:  # At a response: no other command overlapped with the one that it answers.
    client any: ${size(pending) == 0}
  home:  # The server's own directory.
    attached where ['sessionId', 'cwd', 'like'].all(name, !(name in joining)): ${frame.cwd}
  dirs:  # Paths as the server itself spells them.
    attached: ${frame.cwd}
    response to list_dirs where frame.success && !request.path.matches('/[./]*$'): ${frame.directory.path}
  subdirs:
    response to list_dirs where frame.success && frame.directory.path in seen.home: >-
      ${frame.directory.entries.map(e, e.path)}
  models:
    response to list_models where frame.success: ${frame.models.map(m, m.id)}
  levels:
    initially: []
    response to list_models where frame.success && alone: ${frame.thinkingLevels}
    attached: []
    session_state where frame.model != model: []
  # Sessions, by what has been done to them.
  prompted:
    user_message: ${session}
  answered:
    message where frame.role == 'assistant': ${session}
  cancelled:
    cancel: ${session}
  moved:
    set_cwd: ${session}
  given_model:
    response to set_model where frame.success: ${session}
  given_level:
    response to set_thinking where frame.success: ${session}

links:
  "*.sessionId": ${session}
  user_message.sessionId: &any_session ["${session}", {one_of: "${seen.session}"}]
  cancel.sessionId: *any_session
  dequeue.sessionId: *any_session
  set_cwd.sessionId: *any_session
  set_model.sessionId: *any_session
  set_thinking.sessionId: *any_session
  attach.sessionId: ["${session}", "no-such-session-${tag}", {one_of: "${seen.session}"}]
  attach.like: ["${session}", "no-such-session-${tag}", {one_of: "${seen.session}"}]
  attach.cwd: &directories
    - ${cwd}
    - /no/such/directory/${tag}
    - one_of: ${seen.dirs.filter(d, d.startsWith(seen.home[0] + '/'))}
  attach.fromSeq: [0, 0, 1, 1000000, {one_of: "${seen.last_seq}"}]
  user_message.text:
    - ${params.prompt} ${awkward}${tag}
    - ${params.long_prompt} ${awkward}${tag}
    - ${params.tool_prompt} ${awkward}${tag}
    - "${params.long_prompt} ${tag}${awkward}."
    - " \t${params.prompt} ${awkward}${tag} \n"
    - ${last_text}
    - ${params.failing_prompt} ${tag}
    - ${params.subagent_prompt} ${tag}
  user_message.attachments: [[], [{id: "no-such-upload-${tag}"}]]
  # The first choice of each setting is one that changes it.
  set_cwd.value:
    - ${seen.dirs.filter(d, d.startsWith(seen.home[0] + '/') && d != cwd)[0]}
    - ${seen.home[0]}
    - ${cwd}/
    - /no/such/directory/${tag}
    - one_of: ${seen.dirs.filter(d, d.startsWith(seen.home[0] + '/'))}
  set_model.value:
    - ${seen.models.filter(id, id != model)[0]}
    - ${model}
    - no-such-model-${tag}
    - one_of: ${seen.models}
  set_thinking.value: ["${levels.filter(level, level != thinking)[0]}", "${thinking}", {one_of: "${levels}"}]
  pick_files.query: &queries ["", e, ., "${awkward}", "${tag}"]
  pick_commands.query: *queries
  list_sessions.cwd: *directories
  list_dirs.path:
    - ${cwd}
    - ${cwd}/
    - ${seen.subdirs[0]}/
    - ${seen.subdirs[0]}/..
    - /no/such/directory/${tag}
    - relative
    - .
    - "~"
    - one_of: ${seen.subdirs}
  watch_subagent.callId: ["${call}", "${tag}"]
  unwatch_subagent.callId: ["${tag}", "${call}"]
  reload.force: false
  upload.session: ${tag}

routines:
  start_session:
    - send: attach
    - assume: reply.success

  join_a:
    - send: attach
      with: {sessionId: "${a.session}", fromSeq: 0}
    - assume: reply.success

  start_run:
    - send: user_message
      with: {text: "${say} ${tag}"}
      as: prompt
    - assume: reply.success
    - await: session_state where frame.status != 'idle'
      unless: error
      as: began

  # A server may announce a run a moment before it can be stopped.
  start_writing:
    - do: start_run
      with: {say: "${params.long_prompt}"}
    - await: message_start
      since: prompt
      within: ${params.turn_timeout}
      unless: error

  finish_run:
    - await: session_state where frame.status == 'idle'
      since: began
      within: ${params.turn_timeout}
      unless: error
      as: ended

  whole_run:
    - do: start_run
    - do: finish_run
    - await: message where frame.role == 'assistant'
      since: prompt

  # Names `other_dir`: a directory inside the session's, or else the one above it.
  find_other_dir:
    - send: list_dirs
      with: {path: "${cwd}"}
    - assume: reply.success
    - send: list_dirs
      with:
        path: >-
          ${(reply.directory.entries.filter(e, e.name.matches('^[A-Za-z]\\w*$')).map(e, e.path)
          + [has(reply.directory.parent) ? reply.directory.parent : cwd])[0]}
    - assume: reply.success
    - let: {other_dir: "${reply.directory.path}"}

  # Gives the session a model and a thinking level that it did not start with, if there are any.
  change_settings:
    - send: list_models
    - assume: size(reply.models) > 0
    - let: {new_model: "${(reply.models.map(m, m.id).filter(id, id != model).reverse() + [model])[0]}"}
    - send: set_model
      with: {value: "${new_model}"}
    - assume: reply.success
    - send: list_models
    - let: {new_level: "${(reply.thinkingLevels.filter(level, level != thinking).reverse() + [thinking])[0]}"}
    - send: set_thinking
      with: {value: "${new_level}"}
    - assume: reply.success

  # Names `row`: a list with the entry of connection a's session, if it is listed.
  look_up_a:
    - send: list_sessions
      with: {limit: 200}
    - assume: has(reply.sessions)
    - let: {row: "${reply.sessions.filter(s, s.sessionId == a.session)}"}

  answer_is_whole:
    - expect: message where frame.role == 'assistant' && frame.text.contains(params.long_answer_end)
      since: prompt
      unless: message where has(frame.error)
