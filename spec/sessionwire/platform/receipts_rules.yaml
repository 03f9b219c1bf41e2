capability: platform

x-pull: &pull {owner: "${org}", repo: "${repo}", number: "${number}"}
x-commit: &commit {owner: "${org}", repo: "${repo}", sha: 0123456789abcdef0123456789abcdef01234567}
x-report: &report {started_at: "2026-03-01T09:00:00Z", model: small-1}
x-busy: &busy {status: busy, last_activity: "2026-03-01T09:01:00Z"}

routines:
  open_receipt:
    - do: fresh_repository
    - do: fresh_pull
    - do: fresh_agent
      with: {label: worker, grants: [pr]}
    - call: write_receipt_pull
      with: {<<: *pull, body: {<<: *report, state: *busy, tokens_in: 5, notes: Begun.}}
      token: ${token}
      assuming: 201
    - let: {receipt: "${reply.body}"}

rules:
  platform.receipts.replaced:
    text: A write with a receipt's id replaces all of it but `created_at`, and adds one to its version.
    per: ${reply.body.id}
    remember:
      before: {http write_receipt 201: "${reply.body}"}
    on: http write_receipt 201
    assert: >-
      (before == null ? reply.body.version == 1
      : reply.body.version == before.version + 1 && reply.body.created_at == before.created_at)
      && (!has(request.body.id) || reply.body.id == request.body.id.lowerAscii())
      && reply.body.model == request.body.model && timestamp(reply.body.started_at) == timestamp(request.body.started_at)
      && ['tokens_in', 'tokens_out', 'currency'].all(name, reply.body[name]
      == (name in request.body ? request.body : {'tokens_in': 0, 'tokens_out': 0, 'currency': 'USD'})[name])
      && (has(request.body.cost) ? reply.body.cost == request.body.cost : !has(reply.body.cost))
      && (has(request.body.state) ? reply.body.state.status == request.body.state.status : !has(reply.body.state))
      && reply.body.closed == (has(request.body.ended_at) && request.body.ended_at != null)
      && ['read', 'written'].all(name, reply.body.files[name]
      == (has(request.body.files) && name in request.body.files ? request.body.files[name] : []))
      && reply.body.commands.map(c, [c.exit_code, c.duration_ms])
      == (has(request.body.commands) ? request.body.commands.map(c, [c.exit_code, c.duration_ms]) : [])
      && (has(request.body.notes) ? reply.body.notes == request.body.notes || request.body.notes.matches('[!-~]{8}')
      : reply.body.notes == '')

  platform.receipts.one_target:
    text: An agent writes receipts in its name under ids of its choice, which are listed oldest first and stay with their target.
    scenario:
      - do: fresh_repository
      - do: fresh_pull
      - {do: fresh_agent, with: {label: worker, grants: [pr]}}
      - let: {id: "ABCDEF00-0000-4000-8000-${sha256(tag).substring(0, 12)}"}
      - call: write_receipt_pull
        with:
          <<: *pull
          body:
            <<: *report
            id: ${id}
            state: {<<: *busy, status: ended}
            notes: é 日本語 😀
            cost: 0.25
            currency: EUR
            tokens_in: 9007199254740991
            commands: [{name: make, exit_code: null, duration_ms: 1.5}]
            files: {read: [b, a/é]}
        token: ${token}
        gets: 201
        as: first
      - assert: first.body.agent == agent && first.body.target == 'pull:' + string(number)
      - {call: write_receipt_pull, with: {<<: *pull, body: *report}, token: "${token}", gets: 201, as: second}
      - {call: list_receipts_pull, with: *pull, gets: 200}
      - {call: write_receipt_pull, with: {<<: *pull, body: {<<: *report, id: "${id}"}}, token: "${token}", gets: 201}
      - {call: write_receipt_commit, with: {<<: *commit, body: {<<: *report, id: "${id}"}}, token: "${token}", gets: 409}
      - {call: list_receipts_commit, with: *commit, gets: 200}
      - {call: list_receipts_pull, with: *pull, gets: 200}
      - assert: reply.body.map(r, r.id) == [first.body.id, second.body.id]

  platform.receipts.closed_for_good:
    text: A receipt with `ended_at` is closed, and a further write gets 409 and changes nothing.
    scenario:
      - do: open_receipt
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", ended_at: "2026-03-01T09:05:00Z"}}
        token: ${token}
        gets: 201
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}"}}
        token: ${token}
        gets: 409
      - {call: list_receipts_pull, with: *pull, gets: 200}

  platform.receipts.own_only:
    text: A receipt is written only by an agent, and only in its own name.
    scenario:
      - do: open_receipt
      - call: write_receipt_pull
        with: {<<: *pull, body: *report}
        gets: 403
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, agent: "${person}/other"}}
        token: ${token}
        gets: 403
      - do: fresh_agent
        with: {label: other, grants: [pr]}
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}"}}
        token: ${token}
        gets: [403, 409]
      - {call: list_receipts_pull, with: *pull, gets: 200}
      - assert: size(reply.body) == 1

  platform.receipts.redacted:
    text: A token in a receipt's notes or commands is not given back, and a command's name is cut to 1,024 characters.
    scenario:
      - do: fresh_repository
      - do: fresh_agent
        with: {label: worker, grants: [pr]}
      - let: {long: "${'xxxxxxxxxxxxxxxxxxxx'.replace('x', 'xxxxxxxxxxxxxxxxxxxx').replace('x', 'é b')}"}  # 1,200 characters
      - call: write_receipt_commit
        with:
          <<: *commit
          sha: 0123456789ABCDEF0123456789ABCDEF01234567
          body:
            <<: *report
            notes: Signed in with ${token} today.
            commands: [{name: "login ${token}", exit_code: 0, duration_ms: 1}, {name: "${long}", exit_code: 1, duration_ms: 0}]
        token: ${token}
        gets: 201
      - assert: "!reply.text.contains(token) && reply.body.notes.startsWith('Signed in')"
      - assert: reply.body.commands[1].name == long.substring(0, 1024)
      - {call: list_receipts_commit, with: *commit, gets: 200}
      - assert: "!reply.text.contains(token)"

  platform.receipts.events:
    text: The feed gets `started` for the first write, `ended` for the last, and `updated` for others with a state.
    scenario:
      - do: open_receipt
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}"}}
        token: ${token}
        gets: 201
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", state: *busy}}
        token: ${token}
        gets: 201
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", state: *busy, ended_at: "2026-03-01T09:05:00Z"}}
        token: ${token}
        gets: 201
      - let: {closed: "${reply.body}"}
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, ended_at: "2026-03-01T09:05:00Z"}}
        token: ${token}
        gets: 201
        as: brief
      - call: list_events
        with: {repos: "${full_name}", since: "0", wait: 0}
        gets: 200
      - assert: >-
          reply.body.events.filter(e, e.event == 'session').map(e, e.id)
          == ['1:started', '3:updated', '4:ended'].map(each, 'session:' + receipt.id + ':' + each)
          + ['1:started', '1:ended'].map(each, 'session:' + brief.body.id + ':' + each)
      - assert: >-
          reply.body.events.exists(e, e.id == 'session:' + receipt.id + ':4:ended' && e.payload.action == 'ended'
          && e.payload.actor == agent
          && ['id', 'target', 'agent', 'state', 'started_at', 'ended_at', 'updated_at', 'version', 'closed']
          .all(name, e.payload.receipt[name] == closed[name]))
