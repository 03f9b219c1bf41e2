capability: platform

x-here: &here {owner: "${org}", repo: imported}
x-progress: &progress {phase: metadata, completed: 1, message: Labels, checkpoint: "${tag}"}
x-label: &label {kind: label, id: bug, name: bug, color: d73a4a, description: First}

links:
  create_import.body.url: ["https://source.invalid/${tag}.git", "git@source.invalid:team/${tag}"]
  create_import.body.name: ${tag}
  claim_import.lease_ms: []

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
  platform.import.as_asked:
    text: A new import is `queued`, has its source, and is named as was asked or else after the end of its address.
    on: http create_import 202
    assert: >-
      reply.body.state == 'queued' && reply.body.source == request.body.url
      && reply.body.mirror == (has(request.body.mirror) && request.body.mirror)
      && reply.body.repository.split('/')[1] == (has(request.body.name) ? request.body.name
      : (request.body.url.split('/').reverse()[0] + '/').replace('.git/', '/').replace('/', ''))

  platform.import.refused:
    text: An address with no name, a password, a control character or a leading `-` gets 422. What was not imported gets 404.
    scenario:
      - do: fresh_repository
      - {call: get_import, gets: 404}
      - {call: create_import_org, with: {body: {url: "https://source.invalid/..."}}, gets: 422}
      - {call: create_import_org, with: {body: {url: "https://name:word@source.invalid/a", name: a}}, gets: 422}
      - {call: create_import_org, with: {body: {url: "https://source.invalid/a\nb", name: a}}, gets: 422}
      - {call: create_import_org, with: {body: {url: "-source.invalid/a", name: a}}, gets: 422}
      - {call: create_import_org, with: {body: {url: "https://source.invalid/a", mirror: true}}, gets: 202}
      - {call: get_repository, gets: 200}
      - assert: reply.body.private
      - {call: claim_import, gets: 200}
      - assert: reply.body != null && reply.body.mirror && reply.body.forge == 'git'

  platform.import.completes:
    text: An import goes from `queued` to `running` to `complete`, and keeps the last of each record and file, in its first place.
    scenario:
      - {do: queued_import, with: {mirror: false}}
      - {call: claim_import, with: *here, gets: 200, as: claimed}
      - assert: claimed.body != null && claimed.body.checkpoint == ''
      - {call: import_heartbeat, with: {<<: *here, body: {}}, token: "${claimed.body.token}", gets: 200}
      - call: import_batch
        with: {<<: *here, body: {records: [*label, {<<: *label, id: a, description: é 日本語 😀}], progress: *progress}}
        token: ${claimed.body.token}
        gets: 200
      - call: import_batch
        with: {<<: *here, body: {records: [{<<: *label, description: Second}], progress: *progress}}
        token: ${claimed.body.token}
        gets: 200
      - {call: import_workflow, with: {<<: *here, body: {file: ci.yml, text: old}}, token: "${claimed.body.token}", gets: 200}
      - call: import_workflow
        with: {<<: *here, body: {file: ci.yml, text: "on: push"}}
        token: ${claimed.body.token}
        gets: 200
      - {call: finish_import, with: {<<: *here, body: {warnings: []}}, token: "${claimed.body.token}", gets: 200}
      - assert: reply.body.state == 'complete' && reply.body.error == null
      - {call: list_import_records, with: *here, gets: 200}
      - assert: reply.body.map(r, r.description) == ['Second', 'é 日本語 😀']
      - {call: list_import_workflows, with: *here, gets: 200}
      - assert: "reply.body.map(w, [w.file, w.text]) == [['ci.yml', 'on: push']]"
      - {call: get_import, with: *here, gets: 200}

  platform.import.one_worker:
    text: While a claim lasts there is no second one, and no token but the claim's may do its work.
    scenario:
      - {do: claimed_import, with: {mirror: false}}
      - {call: claim_import, with: *here, gets: 200}
      - assert: reply.body == null
      - {call: finish_import, with: {<<: *here, body: {warnings: []}}, gets: 409}
      - {call: claim_import, with: *here, token: "${claimed.body.token}", gets: 403}
      - {call: get_import, with: *here, gets: 200}

  platform.import.claim_lapses:
    text: A claim lapses when its lease runs out. Another worker can then claim, and the first changes nothing.
    scenario:
      - {do: queued_import, with: {mirror: false}}
      - {call: claim_import, with: {<<: *here, lease_ms: 100}, gets: 200, as: stale}
      - assert: stale.body != null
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
        gets: 200
      - call: import_heartbeat
        with: {<<: *here, body: {progress: {phase: git, completed: 2, message: Objects}}}
        token: ${claimed.body.token}
        gets: 200
      - call: finish_import
        with: {<<: *here, body: {warnings: [], error: The source went away}}
        token: ${claimed.body.token}
        gets: 200
      - assert: reply.body.state == 'failed' && reply.body.error == 'The source went away'
      - {call: import_heartbeat, with: {<<: *here, body: {}}, token: "${claimed.body.token}", gets: [401, 409]}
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
        gets: 200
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
        gets: 202
      - {call: claim_import, with: {owner: "${person}", repo: imported}, token: "${token}", gets: 200, as: claimed}
      - assert: claimed.body != null
      - assert: claimed.body.source_token == 'source-' + tag
      - call: import_credentials
        with: {owner: "${person}", repo: imported}
        token: ${claimed.body.token}
        gets: 200
      - assert: reply.body.url == 'https://source.invalid/imported.git' && reply.body.token == 'source-' + tag
      - {call: import_credentials, with: {owner: "${person}", repo: imported}, token: "${token}", gets: 409}
      - {call: get_import, with: {owner: "${person}", repo: imported}, token: "${token}", gets: 200}
      - assert: "!reply.text.contains('source-' + tag)"
