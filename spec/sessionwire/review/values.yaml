capability: review

parameters:
  reply_prompt:
    description: The body of a comment that makes the agent reply to that comment.
  diagnostic_prompt:
    description: A message whose turn adds a diagnostic, with a text that the answer does not repeat.

remember:
  thread:
    review.thread to thread.create: ${frame.thread.id}
  thread_session:
    review.thread to thread.create: ${frame.thread.sessionId}
  thread_said:  # The last message that can be commented on.
    review.thread to thread.create: null
    review.state where frame.state.threadId == thread: >-
      ${frame.state.messages.filter(m, m.complete && size(m.text) > 8).reverse()[0]}
  thread_failure:
    review.state where frame.state.threadId == thread: ${frame.state.submissions.filter(s, s.status == 'failed')[0].id}

x-plan: &plan "# Plan\n\nRound each total once, after tax. ${awkward}${tag}"
x-in-plan: &in_plan {quote: each total, prefix: "Round ", suffix: " once", blockIndex: 1, start: 6, end: 16}
x-in-message: &in_message
  {quote: "${thread_said.text.substring(0, 8)}", prefix: "", suffix: "", blockIndex: 0, start: 0, end: 8}
x-nowhere: &nowhere {quote: "§§§§ ${tag}", prefix: "", suffix: "", blockIndex: 0, start: 0, end: 1}
x-harmless: &harmless "${params.prompt} ${tag}"

# The suite acts only on threads that it made, each with a session of its own, and grants nothing at random.
links:
  thread.create.params:
    - {artifact: {content: *plan}}
    - {artifact: {content: *plan, meta: {title: "Zoë's plan ${tag}"}}}
    - {sessionId: "${thread_session}"}
  thread.get.params:
    - {id: "${thread}"}
    - {id: "${thread}", revision: 1}
    - {id: "${thread}", revision: 2}
    - {id: "${thread}", revision: 10}
    - {id: "${tag}"}
    - one_of: &threads "${seen.thread.map(id, {'id': id})}"
  thread.list.params:
    - {}
    - {status: pending, limit: 200}
    - {status: resolved, limit: 200}
    - {limit: 1}
    - {sessionId: "${thread_session}"}
    - {sessionId: "${thread_session}", status: pending}
    - {before: "${thread}", limit: 2}
  thread.revise.params: [{id: "${thread}", content: *plan}]
  thread.annotate.params:
    - {id: "${thread}", annotation: {id: "${tag}", kind: note, anchor: *in_plan, body: "${awkward}${tag}"}}
    - {id: "${thread}", annotation: {id: n1, kind: comment, anchor: *in_plan, body: *harmless}}
    - {id: "${thread}", annotation: {id: n10, kind: note, anchor: *in_plan, body: *harmless, target: {line: [1.5, null]}}}
    - {id: "${thread}", annotation: {id: n10, kind: note, anchor: *nowhere, body: *harmless, replyTo: n1}}
    - {id: "${thread}", annotation: {id: n1, kind: note, anchor: *nowhere, body: *harmless}}
  thread.resolve.params: [{id: "${thread}"}]
  thread.delete.params: [{id: "${thread}"}]
  thread.watch.params: [{id: "${thread}"}, {id: "${tag}"}, {one_of: *threads}]
  agent.get.params: [{id: "${thread}"}, {id: "${tag}"}, {one_of: *threads}]
  agent.prompt.params:
    - {id: "${thread}", text: "${params.prompt} ${awkward}${tag}"}
    - {id: "${thread}", text: "${params.long_prompt} ${awkward}${tag}"}
    - {id: "${thread}", text: " ${params.tool_prompt} ${tag}\n", context: "${tag}"}
    - {id: "${thread}", text: "${params.failing_prompt} ${tag}"}
    - {id: "${thread}", text: ""}
    - {id: "${thread}", text: "", retry: "${thread_failure}"}
    - {id: "${thread}", text: "", retry: "${tag}"}
  agent.configure.params: [{id: "${thread}"}, {id: "${thread}", configId: "${tag}", value: "${tag}"}]
  agent.comment.params:
    - {id: "${thread}", comment: {id: "${tag}", messageId: "${tag}", anchor: *nowhere, body: *harmless, sent: false}}
    - {id: "${thread}", comment: {id: c1, messageId: "${thread_said.id}", anchor: *in_message, body: *harmless, sent: true}}
    - {id: "${thread}", comment: {id: c10, messageId: "${thread_said.id}", anchor: *in_message, body: *harmless, sent: false}}
    - {id: "${thread}", comment: {id: c1, messageId: "${thread_said.id}", anchor: *nowhere, body: *harmless, sent: false}}
  agent.uncomment.params: [{id: "${thread}", commentId: c1}, {id: "${thread}", commentId: c10}]
  agent.cancel.params: [{id: "${thread}"}]
  agent.permission.params: [{id: "${thread}", requestId: "${tag}", optionId: "${tag}"}]
  agent.diagnostics.params: [{id: "${thread}"}]

# These act on the thread that connection `a` made.
routines:
  open_thread:
    - send: thread.create
      with: {params: {artifact: {content: "# Plan\n\nRound each total once, after tax."}}}
    - assume: reply.type == 'review.thread'
    - let: {opened: "${reply.thread}"}
    - do: watch_thread

  watch_thread:
    - send: thread.watch
      with: {params: {id: "${a.thread}"}}
    - assume: reply.type == 'review.done'

  read_thread:
    - send: thread.get
      with: {params: {id: "${a.thread}"}}
    - assume: reply.type == 'review.thread'

  read_agent:
    - send: agent.get
      with: {params: {id: "${a.thread}"}}
    - assume: reply.type == 'review.state'

  agent_is_as_before:
    - assert: >-
        ['threadId', 'harness', 'phase', 'turn', 'messages', 'tools', 'comments', 'submissions', 'configOptions']
        .all(name, name in agent_before ? reply.state[name] == agent_before[name] : !(name in reply.state))

  try_prompt:
    - send: agent.prompt
      with: {params: {id: "${a.thread}", text: "${say}"}}
      as: submitting

  submit:
    - do: try_prompt
    - assume: reply.type == 'review.state' && has(reply.state.submissions) && size(reply.state.submissions) > 0
    - let: {submitted: "${reply.state.submissions.reverse()[0]}"}

  settle:
    - await: agent.submission where frame.submissionId == submitted.id && frame.status in ['completed', 'failed']
      since: submitting
      within: ${params.turn_timeout}
    - do: read_agent

  # Leaves the agent's last message in `answer`.
  get_answer:
    - do: open_thread
    - do: submit
      with: {say: "${params.prompt} ${tag}"}
    - do: settle
    - assume: reply.state.messages.exists(m, m.role == 'agent' && m.complete && m.text.trim() != '')
    - let: {answer: "${reply.state.messages.filter(m, m.role == 'agent' && m.text.trim() != '').reverse()[0]}"}

  # A turn that waits for permission cannot end before the next step.
  hold_turn:
    - do: submit
      with: {say: "${params.permission_prompt} ${tag}"}
    - let: {held: "${submitted}"}
    - await: agent.turn where frame.turn.kind == 'running'
      since: submitting
      within: ${params.turn_timeout}

  stop_turn:
    - send: agent.cancel
      with: {params: {id: "${a.thread}"}}
    - assume: reply.type == 'review.state'

  try_comment:
    - send: agent.comment
      with:
        params:
          id: ${a.thread}
          comment:
            id: ${name}
            messageId: ${answer.id}
            anchor: {quote: "${quote}", prefix: "", suffix: "", blockIndex: 0, start: 0, end: "${size(quote)}"}
            body: ${say}
            sent: true

  comment_on_answer:
    - do: try_comment
      with: {quote: "${answer.text.trim().split('\\n')[0]}"}

  try_reply:
    - send: agent.comment
      with:
        params:
          id: ${a.thread}
          comment:
            id: ${name}
            messageId: ${message_id}
            replyTo: ${root}
            anchor: {quote: "${quote}", prefix: "", suffix: "", blockIndex: 0, start: 0, end: "${size(quote)}"}
            body: ${params.prompt} ${name}
            sent: false

  try_annotation:
    - send: thread.annotate
      with:
        params:
          id: ${a.thread}
          annotation:
            id: ${name}
            kind: ${kind}
            anchor: {quote: "${quote}", prefix: "", suffix: "", blockIndex: 1, start: 0, end: "${size(quote)}"}
            body: ${params.prompt} ${name}

  try_annotation_reply:
    - send: thread.annotate
      with:
        params:
          id: ${a.thread}
          annotation:
            {id: second, kind: note, anchor: *in_plan, body: *harmless, replyTo: "${root}", author: "${author}", target: [1.0e+30]}

  refused_with:
    - assert: reply.type == 'review.error' && reply.code == code
