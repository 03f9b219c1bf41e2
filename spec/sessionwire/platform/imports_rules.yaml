capability: platform

x-here: &here {owner: "${org}", repo: imported}
x-progress: &progress {phase: metadata, completed: 1, message: Labels, checkpoint: "${tag}"}
x-label: &label {kind: label, id: bug, name: bug, color: d73a4a, description: First}

routines:
  queued_import:
    - do: fresh_repository
    - call: create_import_org
      with:
        org: ${org}
        body: {url: "https://source.invalid/imported.git", mirror: "${mirror}", source_token: "source-${tag}"}
      assuming: 202
  claimed_import:
    - do: queued_import
    - {call: claim_import, with: *here, assuming: 200, as: claimed}
    - assume: claimed.body != null

rules:
  platform.import.completes:
    text: An import goes from `queued` to `running` to `complete`, and keeps each record that it is sent once.
    scenario:
      - {do: queued_import, with: {mirror: false}}
      - assert: reply.body.state == 'queued' && reply.body.repository == org + '/imported'
      - {call: claim_import, with: *here, gets: 200, as: claimed}
      - assert: claimed.body != null && claimed.body.checkpoint == ''
      - {call: import_heartbeat, with: {<<: *here, body: {}}, token: "${claimed.body.token}", gets: 200}
      - assert: reply.body.state == 'running'
      - call: import_batch
        with: {<<: *here, body: {records: [*label], progress: *progress}}
        token: ${claimed.body.token}
        gets: 200
      - call: import_batch
        with: {<<: *here, body: {records: [{<<: *label, description: Second}], progress: *progress}}
        token: ${claimed.body.token}
        gets: 200
      - call: import_workflow
        with: {<<: *here, body: {file: ci.yml, text: "on: push"}}
        token: ${claimed.body.token}
        gets: 200
      - {call: finish_import, with: {<<: *here, body: {warnings: []}}, token: "${claimed.body.token}", gets: 200}
      - assert: reply.body.state == 'complete' && reply.body.error == null
      - {call: list_import_records, with: *here, gets: 200}
      - assert: reply.body.map(r, r.description) == ['Second']
      - {call: list_import_workflows, with: *here, gets: 200}
      - assert: reply.body.map(w, w.file) == ['ci.yml']

  platform.import.one_worker:
    text: While a claim lasts there is no second one, and no token but the claim's may do its work.
    scenario:
      - {do: claimed_import, with: {mirror: false}}
      - {call: claim_import, with: *here, gets: 200}
      - assert: reply.body == null
      - {call: finish_import, with: {<<: *here, body: {warnings: []}}, gets: 409}
      - {call: get_import, with: *here, gets: 200}
      - assert: reply.body.state == 'running'

  platform.import.claim_lapses:
    text: A claim lapses when its lease runs out. Another worker can then claim, and the first changes nothing.
    scenario:
      - {do: queued_import, with: {mirror: false}}
      - {call: claim_import, with: {<<: *here, lease_ms: 100}, assuming: 200, as: stale}
      - assume: stale.body != null
      - pause: 150ms
      - {call: claim_import, with: *here, gets: 200}
      - assert: reply.body != null
      - call: import_batch
        with: {<<: *here, body: {records: [*label], progress: *progress}}
        token: ${stale.body.token}
        gets: [401, 409]
      - {call: list_import_records, with: *here, assuming: 200}
      - assert: size(reply.body) == 0

  platform.import.retry_resumes:
    text: Only a `failed` import can be retried, and its next worker is given the last checkpoint.
    scenario:
      - {do: claimed_import, with: {mirror: false}}
      - {call: retry_import, with: {<<: *here, body: {}}, gets: 409}
      - call: import_heartbeat
        with: {<<: *here, body: {progress: *progress}}
        token: ${claimed.body.token}
        assuming: 200
      - call: finish_import
        with: {<<: *here, body: {warnings: [], error: The source went away}}
        token: ${claimed.body.token}
        assuming: 200
      - assert: reply.body.state == 'failed' && reply.body.error == 'The source went away'
      - {call: retry_import, with: {<<: *here, body: {}}, gets: 200}
      - assert: reply.body.state == 'queued' && reply.body.error == null
      - {call: claim_import, with: *here, gets: 200}
      - assert: reply.body != null && reply.body.checkpoint == tag

  platform.import.cutover:
    text: A mirror that has finished is `mirroring` until it is cut over, and is then never claimed again.
    scenario:
      - {do: claimed_import, with: {mirror: true}}
      - {call: cut_over_import, with: *here, gets: 409}
      - call: finish_import
        with: {<<: *here, body: {warnings: []}}
        token: ${claimed.body.token}
        assuming: 200
      - assert: reply.body.state == 'mirroring' && reply.body.next_sync != null
      - {call: cut_over_import, with: *here, gets: 200}
      - assert: reply.body.state == 'cutover' && reply.body.next_sync == null
      - {call: claim_import, with: *here, gets: 200}
      - assert: reply.body == null

  platform.import.source_token_hidden:
    text: A source's token goes to the holder of the claim, and to no reader.
    scenario:
      - do: fresh_person
      - call: create_import_user
        with: {body: {url: "https://source.invalid/imported.git", source_token: "source-${tag}"}}
        token: ${token}
        assuming: 202
      - {call: claim_import, with: {owner: "${person}", repo: imported}, token: "${token}", assuming: 200, as: claimed}
      - assume: claimed.body != null
      - assert: claimed.body.source_token == 'source-' + tag
      - call: import_credentials
        with: {owner: "${person}", repo: imported}
        token: ${claimed.body.token}
        gets: 200
      - {call: import_credentials, with: {owner: "${person}", repo: imported}, token: "${token}", gets: 409}
      - {call: get_import, with: {owner: "${person}", repo: imported}, token: "${token}", gets: 200}
      - assert: "!reply.text.contains('source-' + tag)"
