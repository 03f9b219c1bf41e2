x-content: &content >-
  session/update where frame.params.update.sessionUpdate in
  ['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'tool_call_update']
x-session: &session "${request != null ? request.params.sessionId : frame.params.sessionId}"

rules:
  prompt.text:
    text: Every agent takes a prompt of text, and another once that turn is over.
    scenario:
      - do: begin
      - send: session/prompt
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])
      - assume: has(reply.result)
      - send: session/prompt
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])

  prompt.link:
    text: Every agent takes a prompt that links to a resource.
    scenario:
      - do: begin
      - send: session/prompt
        with:
          params:
            prompt:
              - {type: text, text: "${params.prompt}"}
              - {type: resource_link, name: file, uri: "file://${params.file}"}
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])

  prompt.own_session:
    text: A turn's output carries the id of the session that was prompted.
    scenario:
      - do: begin
      - let: {prompted: "${session}"}
      - send: session/new
      - assume: reply.result.sessionId != prompted
      - pause: 300ms
      - send: session/prompt
        with: {params: {sessionId: "${prompted}"}}
      - await: *content
        unless: response to session/prompt
      - assert: >-
          received.exists(each, has(each.method) && each.method == 'session/update'
          && each.params.sessionId == prompted)

  prompt.succeeds:
    text: A turn of an active session ends with a stop reason, unless it needs a login or its request is cancelled.
    level: SHOULD
    needs: spends
    per: *session
    remember:
      undisturbed:
        initially: false
        session/prompt: ${frame.params.sessionId in active && !(frame.params.sessionId in busy)}
        session/load | session/resume | session/close | session/delete: false
    on: response to session/prompt where undisturbed
    assert: has(frame.result) || frame.error.code in [-32000, -32800]

  prompt.offered_content:
    text: An agent takes the images and whole resources that it offered to take.
    scenario:
      - do: connect
      - assume: has(agent_offers.promptCapabilities)
      - let:
          parts:
            - {type: resource, resource: {uri: "untitled:note", text: A note.}}
            - type: image
              mimeType: image/png
              data: iVBORw0KGgoAAAANSUhEUgAAABAAAAAQAQAAAAA3iMLMAAAADElEQVR4nGNgIA0AAAAwAAEWiZrRAAAAAElFTkSuQmCC
      - let:
          parts: >-
            ${parts.filter(part, agent_offers.promptCapabilities.exists(kind,
            kind == (part.type == 'resource' ? 'embeddedContext' : part.type) && agent_offers.promptCapabilities[kind]))}
      - assume: size(parts) > 0
      - do: open
      - let: {text: [{type: text, text: "${params.prompt}"}]}
      - send: session/prompt
        with: {params: {prompt: "${text + parts}"}}
      - assert: has(reply.result) || !(reply.error.code in [-32601, -32602])

  prompt.then_silence:
    text: A turn sends its messages, thoughts and tool calls before its answer, and none after.
    level: SHOULD
    needs: spends
    per: *session
    remember:
      over:
        initially: false
        response to session/prompt where request.params.sessionId in busy: >-
          ${!(request.params.sessionId in cancelled)}
        session/prompt | session/load: false
    on: >-
      session/update where frame.params.update.sessionUpdate in
      ['agent_message_chunk', 'agent_thought_chunk', 'tool_call']
    assert: "!over || frame.params.sessionId in busy || 'session/load' in pending || 'session/resume' in pending"

  cancel.stop_reason:
    text: A turn that is cancelled ends with the stop reason `cancelled`, not with another or with an error.
    scenario:
      - do: begin
      - {send: session/prompt, wait: false, as: turn}
      - pause: 300ms
      - assume: session in busy
      - send: session/cancel
      - send: _sessionwire/probe
      - {await: response, since: turn, as: first}
      - {await: response to session/prompt, since: turn, as: end, within: "${params.turn_time}"}
      # The turn may have ended before the agent read the cancel, unless the probe was answered first.
      - assume: first.id != turn.id || end.result.stopReason == 'cancelled'
      - assert: end.result.stopReason == 'cancelled'
      - pause: 1200ms

  cancel.while_asking:
    text: A turn that is cancelled while it waits for permission ends with the stop reason `cancelled`.
    scenario:
      - do: begin
      - do: hold_a_turn
      - send: session/cancel
      - do: release_the_turn
      - assert: end.result.stopReason == 'cancelled'

  cancel.then_silence:
    text: A cancelled turn sends all its content and tool updates before its answer, and none after.
    needs: spends
    per: *session
    flow:
      open:
        response to session/prompt where request.params.sessionId in cancelled: over
        session/prompt | session/load: open
        *content : open
      over:
        session/prompt | session/load: open

  cancel.when_idle:
    text: A cancel that finds no turn running does not cancel the next one.
    scenario:
      - do: begin
      - send: session/cancel
      - send: _sessionwire/probe
      - pause: 300ms
      - send: session/prompt
      # Some agents call a turn cancelled when a permission is refused.
      - assume: >-
          reply.result.stopReason != 'cancelled'
          || !received.exists(each, has(each.method) && each.method == 'session/request_permission')
      - assert: reply.result.stopReason != 'cancelled'

  cancel.own_session:
    text: A cancel stops no turn of another session.
    scenario:
      - do: begin
      - let: {other: "${session}"}
      - do: open
      - assume: session != other
      - {send: session/prompt, wait: false, as: turn}
      - send: session/cancel
        with: {params: {sessionId: "${other}"}}
      - {await: response to session/prompt, since: turn, as: end, within: "${params.turn_time}"}
      # Some agents call a turn cancelled when a permission is refused.
      - assume: >-
          end.result.stopReason != 'cancelled'
          || !received.exists(each, has(each.method) && each.method == 'session/request_permission')
      - assert: end.result.stopReason != 'cancelled'

  cancel.request:
    text: A request that `$/cancel_request` names is answered with its result, or with error -32800.
    scenario:
      - do: begin
      - {send: session/new, wait: false, as: asked}
      - send: $/cancel_request
        with: {params: {requestId: "${asked.id}"}}
      - {await: response to session/new, since: asked, as: end}
      - assert: has(end.result) || end.error.code == -32800

  usage.currency:
    text: A cost names its currency by its code in ISO 4217.
    level: SHOULD
    needs: spends
    on: session/update where frame.params.update.cost != null
    assert: frame.params.update.cost.currency.matches('^[A-Z]{3}$')
