capability: rpc

# One journal, many views. `rpc` has no call that reads a history, so what is begun elsewhere is continued here.

routines:
  say_as:
    - send: request
      with: {call: {method: prompt, args: ["${held}", "${form}"]}}
    # A server may be unable to use a prompt, and a model call may fail.
    - assume: reply.ok && reply.result.ok && reply.result.value.kind == 'completed'

  # Says `said` in the held session. `answer` is the pieces of text in the run's final message.
  say_over_rpc:
    - {do: say_as, with: {form: ["${said}"]}}
    - let:
        answer: "${reply.result.value.finalMessage.content.filter(part, part.type == 'text').map(part, part.text.trim())}"

  # Begins the session `begun` with a whole run, in which the user says `first`.
  begin_over_core:
    - via: core
      conn: b
      steps:
        - do: start_session
        - do: whole_run
          with: {say: "${params.prompt}"}
        - let: {begun: "${b.session}", first: "${prompt.text}"}

  continue_over_rpc:
    - do: begin_over_core
    - do: connect
    - do: attach
      with: {session: "${begun}"}
    - assume: reply.ok
    - do: say_over_rpc
      with: {said: "${params.prompt} ${tag} again"}

rules:
  rpc.views.read_over_core:
    text: A session begun over `rpc` is read whole over `core`, with each prompt followed by its answer.
    needs: spends
    scenario:
      - do: hold_new
      - let: {first: "${params.prompt} ${awkward}${tag}"}
      - do: say_over_rpc
        with: {said: "${first}"}
      - let: {first_answer: "${answer}"}
      - do: say_over_rpc
        with: {said: "${params.tool_prompt} ${tag}"}
      - via: core
        conn: b
        steps:
          - send: attach
            with: {sessionId: "${a.held}", fromSeq: 0}
          - assert: reply.success
          - expect: message where frame.role == 'user' && frame.text == first
          - expect: message where frame.role == 'assistant' && first_answer.all(part, frame.text.contains(part))
          - expect: message where frame.role == 'user' && frame.text == said
          - expect: message where frame.role == 'assistant' && answer.all(part, frame.text.contains(part))
          - assert: >-
              answer.all(part, last_message.text.contains(part)) && (answer != [] || last_message.text.trim() == '')

  rpc.views.every_form:
    text: The text of a prompt enters the history, whether it comes beside pictures, as one message or as several.
    needs: spends
    scenario:
      - do: hold_new
      - let: {said: "${['-1', '-2', '-3', '-4'].map(n, params.prompt + ' ' + awkward + tag + n)}"}
      - {do: say_as, with: {form: ["${said[0]}", []]}}
      - {do: say_as, with: {form: [{role: user, content: [{type: text, text: "${said[1]}"}], timestamp: 0}]}}
      - do: say_as
        with: {form: [[{role: user, content: "${said[2]}", timestamp: 0}, {role: user, content: "${said[3]}", timestamp: 0}]]}
      - via: core
        conn: b
        steps:
          - send: attach
            with: {sessionId: "${a.held}", fromSeq: 0}
          - assume: reply.success
          - assert: said.all(text, received.exists_one(e, e.type == 'message' && e.role == 'user' && e.text.contains(text)))

  rpc.views.refused_left_out:
    text: A prompt that gives `LaneBusy` never enters the history.
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - {do: prompt, with: {session: "${held}", say: "${params.prompt} refused"}}
      - assume: reply.ok && !reply.result.ok  # or else the run was over too soon
      - {await: "response where frame.id == 'running'", since: running, within: "${params.turn_timeout}"}
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - via: core
        conn: b
        steps:
          - send: attach
            with: {sessionId: "${a.held}", fromSeq: 0}
          - assume: reply.success
          - never: message where frame.role == 'user' && frame.text.contains('refused ' + tag)

  rpc.views.cancelled:
    text: A run that a `core` client cancels before its answer is whole is of the kind `aborted`.
    needs: spends
    scenario:
      - do: hold_new
      - via: core
        conn: b
        steps:
          - send: attach
            with: {sessionId: "${a.held}", fromSeq: 0}
          - assume: reply.success
      - do: start_long_run
      - via: core
        conn: b
        steps:
          - {await: message_start, within: "${params.turn_timeout}", unless: error}
          - send: cancel
          - assume: reply.success
      - await: response where frame.id == 'running' && frame.ok && frame.result.ok
        within: ${params.turn_timeout}
        as: ended
      - assume: ended.result.value.kind != 'failed'  # The model call may have failed first.
      - assert: >-
          ended.result.value.kind == 'aborted' || ended.result.value.finalMessage.content.exists(part,
          part.type == 'text' && part.text.contains(params.long_answer_end))

  rpc.views.followed_over_core:
    text: A `core` client can join a session that `rpc` holds, and is sent the messages of its runs.
    needs: spends
    scenario:
      - do: hold_new
      - via: core
        conn: b
        steps:
          - send: attach
            with: {sessionId: "${a.held}", fromSeq: 0}
          - assert: reply.success
      - do: say_over_rpc
        with: {said: "${params.prompt} ${tag}"}
      - via: core
        conn: b
        steps:
          - expect: message where frame.role == 'user' && frame.text == said
          - expect: message where frame.role == 'assistant' && answer.all(part, frame.text.contains(part))

  rpc.views.read_over_journal:
    text: A session begun over `rpc` is a thread of `journal`, in which the event `runId` is the prompt and causes the answer.
    needs: spends
    scenario:
      - do: hold_new
      - do: say_over_rpc
        with: {said: "${params.prompt} ${tag}"}
      - let: {run: "${reply.result.value}"}
      - via: journal
        conn: b
        steps:
          - send: journal.query
            with: {thread_id: "${a.held}", types: [USER_MESSAGE]}
          - assert: reply.type == 'journal.page' && reply.events.map(event, event.event_id) == [run.runId]
          - let: {content: "${reply.events[0].payload.content}"}
          - assert: "type(content) == string ? content == said : content.exists(block, block.type == 'text' && block.text == said)"
          - send: journal.query
            with: {thread_id: "${a.held}", caused_by: "${reply.events[0].event_id}", types: [AGENT_MESSAGE_END]}
          - assert: >-
              reply.type == 'journal.page' && reply.events.exists(event, answer.all(part,
              event.payload.content.filter(block, block.type == 'text').map(block, block.text).join('').contains(part)))

  rpc.views.listed:
    text: A session begun over `core` is listed over `rpc`, and can be held while its `core` client stays.
    needs: spends
    scenario:
      - do: begin_over_core
      - do: connect
      - send: request
        with: {call: {method: list, args: []}}
      - assert: reply.ok && reply.result.exists(each, each.id == begun)
      - do: attach
        with: {session: "${begun}"}
      - assert: reply.ok && reply.result.sessionId == begun

  rpc.views.continued:
    text: A session begun over `core` and continued over `rpc` has one history, which `core` reads in order.
    needs: spends
    scenario:
      - do: continue_over_rpc
      - via: core
        conn: c
        steps:
          - send: attach
            with: {sessionId: "${begun}", fromSeq: 0}
          - assert: reply.success
          - expect: message where frame.role == 'user' && frame.text == first
          - expect: message where frame.role == 'assistant'
          - expect: message where frame.role == 'user' && frame.text == said
          - expect: message where frame.role == 'assistant' && answer.all(part, frame.text.contains(part))

  rpc.views.one_thread:
    text: A session begun over `core` and continued over `rpc` is one thread of `journal`, with both prompts in order.
    needs: spends
    scenario:
      - do: continue_over_rpc
      - via: journal
        conn: c
        steps:
          - send: journal.query
            with: {thread_id: "${begun}", types: [USER_MESSAGE]}
          - assert: >-
              reply.type == 'journal.page' && reply.events.map(event, event.payload.content).map(content,
              type(content) == string ? content : content.filter(block, block.type == 'text').map(block, block.text).join(''))
              == [first, said]
