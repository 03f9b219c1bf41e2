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
    scenario:
      - do: open_receipt
      - assert: receipt.version == 1 && receipt.agent == agent && receipt.target == 'pull:' + string(number)
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", tokens_out: 7}}
        token: ${token}
        gets: 201
      - let: {second: "${reply.body}"}
      - assert: second.id == receipt.id && second.version == 2 && second.created_at == receipt.created_at
      - assert: second.tokens_out == 7 && second.tokens_in == 0 && second.notes == '' && !has(second.state)
      - {call: list_receipts_pull, with: *pull, gets: 200}
      - assert: reply.body == [second]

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
      - assert: reply.body.map(r, r.version) == [2] && reply.body[0].closed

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
      - assert: reply.body.map(r, [r.id, r.agent]) == [[receipt.id, receipt.agent]] && reply.body[0].version == 1

  platform.receipts.redacted:
    text: A token in a receipt's notes is not given back, to the writer or to a reader.
    scenario:
      - do: fresh_repository
      - do: fresh_agent
        with: {label: worker, grants: [pr]}
      - call: write_receipt_commit
        with: {<<: *commit, body: {<<: *report, notes: "Signed in with ${token} today."}}
        token: ${token}
        gets: 201
      - assert: "!reply.body.notes.contains(token) && reply.body.notes.startsWith('Signed in')"
      - {call: list_receipts_commit, with: *commit, gets: 200}
      - assert: size(reply.body) == 1 && !reply.body[0].notes.contains(token)

  platform.receipts.events:
    text: The feed gets `started` for the first write, `ended` for the last, and `updated` for others with a state.
    scenario:
      - do: open_receipt
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}"}}
        token: ${token}
        assuming: 201
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", state: *busy}}
        token: ${token}
        assuming: 201
      - call: write_receipt_pull
        with: {<<: *pull, body: {<<: *report, id: "${receipt.id}", state: *busy, ended_at: "2026-03-01T09:05:00Z"}}
        token: ${token}
        assuming: 201
      - call: list_events
        with: {repos: "${full_name}", since: "0", wait: 0}
        assuming: 200
      - assert: >-
          reply.body.events.filter(e, e.event == 'session').map(e, e.id)
          == ['1:started', '3:updated', '4:ended'].map(each, 'session:' + receipt.id + ':' + each)
