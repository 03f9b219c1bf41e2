capability: review

parameters:
  reply_prompt:
    description: The body of a comment that makes the agent reply to that comment.
  diagnostic_prompt:
    description: A message whose turn adds a diagnostic, with a text that the answer does not repeat.

remember:
  thread:
    review.thread to thread.create: ${frame.thread.id}

# The suite acts only on threads that it made, each with a session of its own, and grants nothing at random.
links:
  thread.create.params: [{artifact: {content: "# Plan\n\nRound each total once, after tax. ${awkward}"}}]
  thread.get.params: [{id: "${thread}"}, {id: "${thread}", revision: 2}, {id: "${tag}"}]
  thread.revise.params: [{id: "${thread}", content: "# Plan\n\nRound each total once. ${awkward}${tag}"}]
  thread.annotate.params:
    - id: ${thread}
      annotation:
        id: ${tag}
        kind: note
        anchor: {quote: each total, prefix: "Round ", suffix: " once", blockIndex: 1, start: 6, end: 16}
        body: ${awkward}${tag}
  thread.resolve.params: [{id: "${thread}"}]
  thread.delete.params: [{id: "${thread}"}]
  thread.watch.params: [{id: "${thread}"}]
  agent.get.params: [{id: "${thread}"}, {id: "${tag}"}]
  agent.prompt.params:
    - {id: "${thread}", text: "${params.prompt} ${awkward}${tag}"}
    - {id: "${thread}", text: "${params.long_prompt} ${awkward}${tag}"}
    - {id: "${thread}", text: "", retry: "${tag}"}
  agent.configure.params: [{id: "${thread}"}, {id: "${thread}", configId: "${tag}", value: "${tag}"}]
  agent.comment.params:
    - id: ${thread}
      comment:
        id: ${tag}
        messageId: ${tag}
        anchor: {quote: "${tag}", prefix: "", suffix: "", blockIndex: 0, start: 0, end: 1}
        body: ${params.prompt}
        sent: false
  agent.uncomment.params: [{id: "${thread}", commentId: "${tag}"}]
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

  refused_with:
    - assert: reply.type == 'review.error' && reply.code == code
