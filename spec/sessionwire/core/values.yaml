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
  asked_from:
    attach: ${frame.fromSeq}
  read_from:
    attached: ${asked_from}
  head:
    attached: ${frame.head}
  last_message:
    message: ${frame}
  call:
    tool_call: ${frame.callId}
  moved:
    set_cwd: true

links:
  "*.sessionId": ${session}
  attach.sessionId: {one_of: "${seen.session}"}
  attach.like: {one_of: "${seen.session}"}
  attach.cwd: ${cwd}
  attach.fromSeq: [0, 1, 1000000, {one_of: "${seen.last_seq}"}]
  user_message.text:
    - ${params.prompt} ${awkward}${tag}
    - ${params.long_prompt} ${awkward}${tag}
    - ${params.tool_prompt} ${awkward}${tag}
  user_message.attachments: [[]]
  set_cwd.value: ["${cwd}", "/no/such/directory/${tag}"]
  set_model.value: ["${model}", "no-such-model-${tag}"]
  set_thinking.value: ["${thinking}", low]
  list_dirs.path: ["${cwd}", "/no/such/directory/${tag}", relative]
  "*.callId": ["${call}", "${tag}"]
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

  whole_run:
    - do: start_run
    - do: finish_run
    - await: message where frame.role == 'assistant'
      since: prompt

  answer_is_whole:
    - expect: message where frame.role == 'assistant' && frame.text.contains(params.long_answer_end)
      since: prompt
      unless: message where has(frame.error)
