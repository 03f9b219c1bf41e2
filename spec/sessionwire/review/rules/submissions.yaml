capability: review

rules:
  review.prompt.answered:
    text: A prompt is trimmed and starts at once, and when it completes so do its answers.
    scenario:
      - do: open_thread
      - let: {words: "${params.prompt} é😀 ${tag}"}
      - do: try_prompt
        with: {say: "  ${words}\n"}
      - assert: reply.type == 'review.state' && reply.state.submissions.map(s, s.prompt) == [words]
      - let: {submitted: "${reply.state.submissions[0]}"}
      - assert: submitted.status != 'queued'
      - do: settle
      - assert: reply.state.submissions[0].status == 'completed' || reply.state.phase.kind == 'failed'
      - assume: reply.state.submissions[0].status == 'completed'
      - assert: reply.state.messages.exists(m, m.role == 'agent' && m.submissionId == submitted.id)
      - assert: reply.state.phase.kind == 'idle' && reply.state.messages.all(m, m.complete)

  review.prompt.queued:
    text: The answer to a prompt with a text shows a submission of that text, whose `quote` is the prompt's `context`.
    # Only ASCII, since languages differ in what else they trim.
    on: review.state to agent.prompt where !has(request.params.retry) && request.params.text.matches('^[ -~]*[!-~][ \n]*$')
    assert: >-
      frame.state.submissions.exists(s, s.prompt == request.params.text.trim()
      && (!has(request.params.context) || request.params.context == '' || s.quote == request.params.context
      || s.quote.contains('\ufffd')))

  review.prompt.blank:
    text: A prompt with nothing to queue succeeds, and queues nothing.
    scenario:
      - do: open_thread
      - do: try_prompt
        with: {say: " \n "}
      - assert: reply.type == 'review.state' && reply.state.messages == [] && reply.state.phase.kind == 'idle'

  review.prompt.order:
    text: >-
      A prompt queues the annotations that await the agent, then the unsent comments, then its text. They run
      in that order, and none is queued again by the next prompt.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: on-answer, say: "${params.prompt}"}
      - assume: reply.type == 'review.state'
      - do: try_annotation
        with: {name: aside, kind: note, quote: each total}
      - do: try_annotation
        with: {name: on-plan, kind: comment, quote: each total}
      - assert: reply.type == 'review.thread'
      - let: {earlier: "${submitted.id}"}
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - assert: reply.state.submissions.map(s, s.commentId) == [earlier, 'on-plan', 'on-answer', submitted.id]
      - assert: reply.state.submissions[1].quote == 'each total' && reply.state.submissions[1].context.contains('"on-plan"')
      - do: settle
      - assert: reply.state.submissions.all(s, s.status in ['completed', 'failed'])
      - do: try_prompt
        with: {say: ""}
      - assert: reply.type == 'review.state' && size(reply.state.submissions) == 4

  review.prompt.outlives_client:
    text: A submission runs to its end though the connection that made it has gone.
    scenario:
      - do: open_thread
      - do: watch_thread
        conn: b
      - do: submit
        with: {say: "${params.long_prompt} ${tag}"}
      - drop: abruptly
      - do: settle
        conn: b
      - assert: reply.state.submissions[0].status == 'completed' || reply.state.phase.kind == 'failed'

  review.prompt.failure:
    text: >-
      When the model call fails, so do the submission and the phase, and no answer is complete.
      There is a diagnostic, and a new turn ends that phase.
    scenario:
      - do: open_thread
      - do: submit
        with: {say: "${params.failing_prompt} ${tag}"}
      - do: settle
      - assert: reply.state.submissions[0].status == 'failed' && reply.state.phase.kind == 'failed'
      - assert: "!reply.state.messages.exists(m, m.role == 'agent' && m.complete)"
      - send: agent.diagnostics
      - assert: reply.type == 'review.diagnostics' && size(reply.diagnostics) > 0
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - do: settle
      - assert: reply.state.submissions[1].status == 'failed' || reply.state.phase.kind == 'idle'

  review.retry.runs_again:
    text: A retry runs a failed submission again. It ignores its text, and adds no submission or user message.
    scenario:
      - do: open_thread
      - do: submit
        with: {say: "${params.failing_prompt} ${tag}"}
      - do: settle
      - assume: reply.state.submissions[0].status == 'failed'
      - send: agent.prompt
        with: {params: {id: "${thread}", text: "${params.prompt}", retry: "${submitted.id}"}}
        as: submitting
      - assert: reply.type == 'review.state' && reply.state.submissions.map(s, s.id) == [submitted.id]
      - expect: agent.submission where frame.submissionId == submitted.id && frame.status == 'running'
        since: submitting
      - do: settle
      - assert: size(reply.state.messages.filter(m, m.role == 'user')) == 1

  review.retry.only_failed:
    text: A retry of a submission that completed, or is unknown, is refused with `not_retryable`.
    scenario:
      - do: get_answer
      - send: agent.prompt
        with: {params: {id: "${thread}", text: "", retry: "${submitted.id}"}}
      - {do: refused_with, with: {code: not_retryable}}
      - send: agent.prompt
        with: {params: {id: "${thread}", text: "", retry: "${tag}"}}
      - {do: refused_with, with: {code: not_retryable}}

  review.cancel.keeps_queue:
    text: A cancel fails the running submission, and leaves no tool open and no answer of it complete. The next one runs.
    scenario:
      - do: open_thread
      - do: hold_turn
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - assume: submitted.status == 'queued'
      - send: agent.cancel
      - assert: reply.type == 'review.state'
      - expect: agent.submission where frame.submissionId == held.id && frame.status == 'failed'
        since: submitting
        within: ${params.turn_timeout}
        unless: agent.submission where frame.submissionId == held.id && frame.status == 'completed'
      - expect: agent.submission where frame.submissionId == submitted.id && frame.status == 'running'
        since: submitting
      - do: settle
      - assert: "!reply.state.tools.exists(t, t.status in ['pending', 'in_progress'])"
      - assert: "!reply.state.messages.exists(m, m.role == 'agent' && m.submissionId == held.id && m.complete)"

  review.cancel.idle:
    text: A cancel with nothing running succeeds, and changes nothing.
    scenario:
      - do: open_thread
      - do: read_agent
      - let: {agent_before: "${reply.state}"}
      - send: agent.cancel
      - assert: reply.type == 'review.state'
      - do: agent_is_as_before

  review.turn.busy:
    text: While a submission runs, `agent.configure` and `thread.resolve` are refused with `busy`.
    scenario:
      - do: open_thread
      - do: hold_turn
      - send: agent.configure
        with: {params: {id: "${thread}"}}
      - let: {configuring: "${reply}"}
      - send: thread.resolve
      - let: {resolving: "${reply}"}
      - do: read_agent
      - assume: reply.state.submissions[0].status == 'running'
      - do: stop_turn
      - assert: "[configuring, resolving].all(r, r.type == 'review.error' && r.code == 'busy')"

  review.configure.applies:
    text: A value that is offered becomes the current one, with no turn. Any other is refused with `not_configurable`.
    scenario:
      - do: open_thread
      - send: agent.configure
        with: {params: {id: "${thread}"}}
      - assert: reply.type == 'review.state' && has(reply.state.configOptions)
      - assume: reply.state.configOptions.exists(o, size(o.options) > 1)
      - let: {setting: "${reply.state.configOptions.filter(o, size(o.options) > 1)[0]}"}
      - let: {chosen: "${setting.options.filter(o, o.value != setting.currentValue)[0].value}"}
      - send: agent.configure
        with: {params: {id: "${thread}", configId: "${setting.id}", value: "${chosen}"}}
      - assert: reply.type == 'review.state' && reply.state.messages == [] && reply.state.turn.kind == 'idle'
      - assert: reply.state.configOptions.exists(o, o.id == setting.id && o.currentValue == chosen)
      - send: agent.configure
        with: {params: {id: "${thread}", configId: "${setting.id}", value: "no-such-value-${tag}"}}
      - {do: refused_with, with: {code: not_configurable}}

  review.permission.answered_once:
    text: >-
      The phase shows a request for permission. An option that it lacks is refused with `option_not_offered`,
      one that it has lets the turn go on, and a second answer is refused with `not_pending`.
    scenario:
      - do: open_thread
      - send: watch_permissions
        with: {sessionId: "${opened.sessionId}"}
      - assume: reply.success
      - do: hold_turn
      - await: permission_request
        since: submitting
        within: ${params.turn_timeout}
        as: asked
      - send: agent.permission
        with: {params: {id: "${thread}", requestId: "${asked.permission.id}", optionId: "no-such-option-${tag}"}}
      - {do: refused_with, with: {code: option_not_offered}}
      - do: read_agent
      - assert: >-
          reply.state.phase.kind == 'permission'
          && ['id', 'title', 'options'].all(name, reply.state.phase.permission[name] == asked.permission[name])
      - do: pick_options
      - send: agent.permission
        with: {params: {id: "${thread}", requestId: "${asked.permission.id}", optionId: "${options.reject_once}"}}
      - assert: reply.type == 'review.state' && reply.state.phase.kind != 'permission'
      - send: agent.permission
        with: {params: {id: "${thread}", requestId: "${asked.permission.id}", optionId: "${options.reject_once}"}}
      - {do: refused_with, with: {code: not_pending}}
      - do: settle

  review.restart.recovers:
    text: >-
      After a crash a thread has all that was acknowledged. The phase has failed, as has each submission that
      was running or queued, no tool is open, and a retry works.
    scenario:
      - do: get_answer
      - do: hold_turn
      - do: submit
        with: {say: "${params.prompt} ${tag}"}
      - do: comment_on_answer
        with: {name: first, say: Why?}
      - assume: reply.type == 'review.state'
      - assume: reply.state.submissions.map(s, s.status) == ['completed', 'running', 'queued']
      - let: {comments_before: "${reply.state.comments}"}
      - restart: abruptly
      - send: agent.get
        conn: b
        with: {params: {id: "${opened.id}"}}
      - assert: reply.type == 'review.state' && reply.state.phase.kind == 'failed'
      - assert: reply.state.submissions.map(s, s.status) == ['completed', 'failed', 'failed']
      - assert: answer in reply.state.messages && reply.state.comments == comments_before
      - assert: "!reply.state.tools.exists(t, t.status in ['pending', 'in_progress'])"
      - do: watch_thread
        conn: b
      - send: agent.prompt
        conn: b
        with: {params: {id: "${opened.id}", text: "", retry: "${submitted.id}"}}
      - expect: agent.submission where frame.submissionId == submitted.id && frame.status == 'running'
        conn: b

  review.diagnostics.readable:
    text: A thread's diagnostics can be read before it has had a turn.
    scenario:
      - do: open_thread
      - send: agent.diagnostics
      - assert: reply.type == 'review.diagnostics'

  review.diagnostics.apart:
    text: A diagnostic can be read with `agent.diagnostics`, and is in no message.
    scenario:
      - do: open_thread
      - do: submit
        with: {say: "${params.diagnostic_prompt} ${tag}"}
      - do: settle
      - let: {transcript: "${reply.state.messages}"}
      - send: agent.diagnostics
      - assert: reply.type == 'review.diagnostics' && size(reply.diagnostics) > 0
      - assert: reply.diagnostics.all(d, d.text == '' || !transcript.exists(m, m.text.contains(d.text)))
