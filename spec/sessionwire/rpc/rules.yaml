capability: rpc

x-elsewhere: &elsewhere 00000000-0000-4000-8000-000000000000
x-list: &list
  send: request
  with: {call: {method: list, args: []}}

rules:
  rpc.hello.same_server:
    text: Every connection is told the same server id.
    scenario:
      - do: connect
      - {do: connect, conn: b}
      - assert: a.server_id == b.server_id

  rpc.hello.request_behind:
    text: A request sent right behind `hello` is answered.
    scenario:
      - {send: hello, wait: false}
      - {send: request, with: {serverId: *elsewhere}, wait: false}
      - expect: response

  rpc.request.wrong_server:
    text: A request that names another server fails with `wrong_server`, and does nothing.
    scenario:
      - do: connect
      - let: {name: "${tag}"}
      - send: request
        with: {serverId: *elsewhere, call: {method: create, args: [{id: "${name}", cwd: "${params.rpc_cwd}"}]}}
      - assert: "!reply.ok && reply.error.code == 'wrong_server'"
      - *list
      - assume: reply.ok
      - assert: reply.result.all(each, each.id != name)

  rpc.request.id_reuse:
    text: The id of a request that has been answered may be used again.
    scenario:
      - do: connect
      - {send: request, with: {id: again, call: {method: list, args: []}}}
      - assume: reply.ok
      - {send: request, with: {id: again, call: {method: list, args: []}}}
      - assert: reply.ok

  rpc.request.id_in_flight:
    text: A request whose id is in flight fails with `invalid_request`, and the first is still answered.
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - do: start_long_run
      - await: response
        within: ${params.turn_timeout}
        as: first
      - assume: "!first.ok || !first.result.ok"  # or else the run was over too soon
      - assert: "!first.ok && first.error.code == 'invalid_request'"
      - expect: response where frame.id == 'running' && frame.ok
        within: ${params.turn_timeout}

  rpc.result.fits_method:
    text: A result has the type that its request's method gives.
    on: response to request where frame.ok
    assert: >-
      request.call.method == 'list' ? type(frame.result) == list
      : type(frame.result) == map
      && {'create': 'createdAt', 'attach': 'sessionId', 'prompt': 'ok'}[request.call.method] in frame.result

  rpc.error.fits_method:
    text: Only `attach` and `prompt` fail for a session's sake, `list` works while draining, and `version` answers only `hello`.
    on: response to request where !frame.ok
    assert: >-
      frame.error.code in ['wrong_server', 'invalid_request', 'internal_error'] + {
      'list': [],
      'create': ['server_draining'],
      'attach': ['server_draining', 'session_not_found', 'session_ambiguous', 'session_in_use'],
      'prompt': ['server_draining', 'session_not_attached']}[request.call.method]

  rpc.list.distinct:
    text: No session is listed twice.
    on: response to request where request.call.method == 'list' && frame.ok && type(frame.result) == list
    assert: size(distinct(frame.result.map(each, each.id))) == size(frame.result)

  rpc.create.listed:
    text: A new session is listed at once, to every connection, as `create` described it.
    scenario:
      - do: connect
      - do: create
      - let: {made: "${reply.result}"}
      - {do: connect, conn: b}
      - {<<: *list, conn: b}
      - assert: reply.ok && made in reply.result

  rpc.create.chosen_id:
    text: A session is created under the id that was asked for.
    scenario:
      - do: connect
      - let: {name: "${tag}"}
      - &create_named
        send: request
        with: {call: {method: create, args: [{id: "${name}", cwd: "${params.rpc_cwd}"}]}}
      - assume: reply.ok
      - assert: reply.result.id == name

  rpc.create.id_taken:
    text: Creating a session under an id that is taken fails with `invalid_request`, and leaves the first as it was.
    scenario:
      - do: connect
      - let: {name: "${tag}"}
      - *create_named
      - assume: reply.ok
      - let: {made: "${reply.result}"}
      - *create_named
      - assert: "!reply.ok && reply.error.code == 'invalid_request'"
      - *list
      - assume: reply.ok
      - assert: reply.result.all(each, each.id != name || each == made)

  rpc.create.does_not_attach:
    text: Creating a session does not hold it.
    scenario:
      - do: connect
      - do: create
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${a.created}"}}
      - assert: reply.ok

  rpc.attach.unknown_session:
    text: Attaching to a session that does not exist fails with `session_not_found`.
    scenario:
      - do: connect
      - {do: attach, with: {session: "no-such-session-${tag}"}}
      - assert: "!reply.ok && reply.error.code == 'session_not_found'"

  rpc.attach.never_guesses:
    text: Attaching by the start of two sessions' ids fails, with `session_ambiguous` or `session_not_found`.
    scenario:
      - do: connect
      - let: {start: "${tag}"}
      - let: {name: "${start}-one"}
      - *create_named
      - assume: reply.ok
      - let: {name: "${start}-two"}
      - *create_named
      - assume: reply.ok
      - {do: attach, with: {session: "${start}"}}
      - assert: "!reply.ok && reply.error.code in ['session_ambiguous', 'session_not_found']"

  rpc.attach.again:
    text: Attaching to the held session again succeeds, and names it.
    scenario:
      - do: hold_new
      - {do: attach, with: {session: "${created}"}}
      - assert: reply.ok && reply.result.sessionId == created

  rpc.hold.exclusive:
    text: Attaching to a session that another connection holds fails with `session_in_use`.
    scenario:
      - do: hold_new
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${a.held}"}}
      - assert: "!reply.ok && reply.error.code == 'session_in_use'"

  rpc.hold.one_session:
    text: Attaching to another session lets go of the first.
    scenario:
      - do: hold_new
      - let: {first: "${held}"}
      - do: create
      - {do: attach, with: {session: "${created}"}}
      - assume: reply.ok
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${first}"}}
      - assert: reply.ok

  rpc.hold.failed_attach:
    text: An attach that fails to find its session has let go of the held one all the same.
    scenario:
      - do: hold_new
      - {do: attach, with: {session: "no-such-session-${tag}"}}
      - assume: "!reply.ok"
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${a.created}"}}
      - assert: reply.ok

  rpc.hold.ends_with_connection:
    text: A session is free again once its holder's connection has dropped.
    scenario:
      - do: hold_new
      - let: {left: "${held}"}
      - drop: abruptly
      - pause: ${params.release_time}
      - {do: connect, conn: b}
      - {do: attach, conn: b, with: {session: "${left}"}}
      - assert: reply.ok

  rpc.prompt.needs_hold:
    text: A prompt for any session but the held one fails with `session_not_attached`.
    needs: spends
    scenario:
      - do: hold_new
      - do: create
      - {do: prompt, with: {session: "${created}", say: "${params.prompt}"}}
      - assert: "!reply.ok && reply.error.code == 'session_not_attached'"
      - {do: connect, conn: b}
      - {do: prompt, conn: b, with: {session: "${a.held}", say: "${params.prompt}"}}
      - assert: "!reply.ok && reply.error.code == 'session_not_attached'"

  rpc.prompt.answered_when_over:
    text: A prompt is answered once its run is over, so the next may follow at once, and is a run of its own.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - assert: reply.ok && reply.result.ok
      - assume: reply.result.value.kind == 'completed'
      - let: {first: "${reply.result.value}"}
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - assert: reply.ok && reply.result.ok
      - assert: reply.result.value.runId != first.runId && reply.result.value.leafId != first.leafId

  rpc.prompt.whole_answer:
    text: The final message of a completed run holds the whole answer.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.long_prompt}"}}
      - assume: reply.ok && reply.result.ok && reply.result.value.kind == 'completed'
      - assert: >-
          reply.result.value.finalMessage.content.exists(part,
          part.type == 'text' && part.text.contains(params.long_answer_end))

  rpc.prompt.failure_is_a_result:
    text: A run whose model call fails is a successful response, of the kind `failed`.
    needs: spends
    scenario:
      - do: hold_new
      - {do: prompt, with: {session: "${held}", say: "${params.failing_prompt}"}}
      - assert: reply.ok && reply.result.ok && reply.result.value.kind == 'failed'

  rpc.prompt.lane_busy:
    text: A prompt during a run gives `LaneBusy`, which names that run, and the run goes on.
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - {do: prompt, with: {session: "${held}", say: "${params.prompt}"}}
      - let: {second: "${reply}"}
      - await: response where frame.id == 'running' && frame.ok && frame.result.ok
        since: running
        within: ${params.turn_timeout}
        as: first
      # If a run began, the first may have been over already.
      - assume: "!second.ok || !second.result.ok"
      - assert: second.ok && second.result.error._tag == 'LaneBusy'
      - assert: second.result.error.operationId == first.result.value.runId
      - assert: first.result.value.kind != 'aborted'

  rpc.prompt.blocks_nothing:
    text: A `list` sent during a long run is answered before the run is over.
    level: SHOULD
    needs: spends
    scenario:
      - do: hold_new
      - do: start_long_run
      - {<<: *list, wait: false}
      - await: response
        within: ${params.turn_timeout}
        as: first
      - assume: first.ok
      - assert: first.id != 'running'
