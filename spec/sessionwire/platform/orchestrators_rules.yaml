capability: platform

x-here: &here {owner: "${org}", repo: "${repo}"}
x-child: &child {publicKey: "ed25519:AAAA"}

remember:
  platform_orchestrator:
    http set_orchestrator 200: ${reply.body.agent}

links:
  set_orchestrator.body.agent: ${platform_orchestrator}
  revoke_orchestrator.sponsor: ${platform_orchestrator.split('/')[0]}
  revoke_orchestrator.label: ${platform_orchestrator.split('/')[1]}

routines:
  fresh_orchestrator:
    - do: fresh_repository
    - do: fresh_agent
      with: {label: lead, grants: [review]}
    - let: {lead: "${token}", lead_name: "${agent}"}
    - call: set_orchestrator_repo
      with: {<<: *here, body: {agent: "${agent}", child_limit: 2}}
      assuming: 200

  fresh_child:
    - call: spawn_child
      with: {<<: *here, body: {<<: *child, label: "${label}"}}
      token: ${by}
      assuming: 201
    - let: {child: "${reply.body}"}

rules:
  platform.orchestrators.alone_spawn:
    text: Only an orchestrator spawns, and no agent can make itself one.
    scenario:
      - do: fresh_repository
      - do: fresh_agent
        with: {label: plain, grants: []}
      - do: fresh_token
        with: {input: {holder: "${agent}", scopes: ["repo:read", agents], expires_in: 3600}}
      - {call: set_orchestrator_repo, with: {<<: *here, body: {agent: "${agent}"}}, token: "${token}", gets: 403}
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: one}}, token: "${token}", gets: 403}
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: one}}, gets: 403}
      - {call: list_children, with: *here, gets: 200}
      - assert: reply.body == []

  platform.orchestrators.within_parent:
    text: A child is named for the same person, gets nothing that its orchestrator lacks, and has one repository.
    scenario:
      - do: fresh_orchestrator
      - call: spawn_child
        with: {<<: *here, body: {<<: *child, label: one, grants: [review, merge]}}
        token: ${lead}
        gets: 403
      - call: spawn_child
        with: {<<: *here, body: {<<: *child, label: one, grants: [review]}}
        token: ${lead}
        gets: 201
      - assert: reply.body.name == person + '/one' && reply.body.sponsor == lead_name
      - assert: reply.body.grants == ['review'] && 'pulls:write' in reply.body.scopes
      - assert: reply.body.scopes.all(s, s in ['repo:read', 'pulls:write'])
      - let: {child: "${reply.body}"}
      - assert: child.human == person && child.repo == full_name
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: one}}, token: "${lead}", gets: 409}
      - {call: current_token, token: "${child.token}", gets: 200}
      - assert: reply.body.id == child.request_id && reply.body.repos == [full_name]
      - {call: revoke_token, with: {id: "${token_id}"}, assuming: 200}
      - {call: current_token, token: "${child.token}", gets: 401}

  platform.orchestrators.limit:
    text: Of spawns that race for an orchestrator's last place, one succeeds and the rest get 403.
    scenario:
      - do: fresh_orchestrator
      - do: fresh_child
        with: {label: one, by: "${lead}"}
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: two}}, token: "${lead}", wait: false, as: racing}
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: three}}, token: "${lead}", as: rival}
      - next: racing
      - assert: "[reply.status, rival.status] in [[201, 403], [403, 201]]"
      - {call: list_orchestrators_repo, with: *here, gets: 200}
      - assert: reply.body.orchestrators.map(o, o.children) == [2]

  platform.orchestrators.suspension:
    text: A child's token gets 403 from when its orchestrator suspends it until it is resumed.
    scenario:
      - do: fresh_orchestrator
      - do: fresh_child
        with: {label: one, by: "${lead}"}
      - {call: suspend_agent, with: {<<: *here, sponsor: "${person}", label: lead}, token: "${lead}", gets: 403}
      - {call: suspend_agent, with: &one {<<: *here, sponsor: "${person}", label: one}, token: "${lead}", gets: 200}
      - assert: reply.body.suspended && reply.body.suspended_by == lead_name
      - {call: suspend_agent, with: *one, token: "${lead}", gets: 409}
      - {call: list_orchestrators_repo, with: *here, token: "${child.token}", gets: 403}
      - {call: list_children, with: *here, token: "${lead}", gets: 200}
      - assert: reply.body.map(c, [c.name, c.suspended, c.suspended_by]) == [[child.name, true, lead_name]]
      - {call: resume_agent, with: *one, token: "${lead}", gets: 200}
      - {call: resume_agent, with: *one, token: "${lead}", gets: 409}
      - {call: list_orchestrators_repo, with: *here, token: "${child.token}", gets: 200}

  platform.orchestrators.cascade:
    text: Revoking a grant revokes its children, their descendants and their grants, but not the orchestrator. They stay listed.
    scenario:
      - do: fresh_orchestrator
      - do: fresh_child
        with: {label: one, by: "${lead}"}
      - let: {middle: "${child}"}
      - {call: set_orchestrator_repo, with: {<<: *here, body: {agent: "${middle.name}"}}, gets: 200}
      - {call: spawn_child, with: {<<: *here, body: {<<: *child, label: two}}, token: "${middle.token}", gets: 201}
      - let: {child: "${reply.body}"}
      - {call: list_children, with: *here, token: "${middle.token}", gets: 200}
      - assert: reply.body.map(c, c.name) == [child.name]
      - {call: list_orchestrators_repo, with: *here, gets: 200}
      - assert: reply.body.orchestrators.map(o, o.agent) == [lead_name, middle.name]
      - {call: revoke_orchestrator_repo, with: &lead {<<: *here, sponsor: "${person}", label: lead}, gets: 200}
      - assert: size(reply.body.revoked) == 2 && [middle.name, child.name].all(n, n in reply.body.revoked)
      - {call: list_orchestrators_repo, with: *here, token: "${middle.token}", gets: 401}
      - {call: list_orchestrators_repo, with: *here, token: "${child.token}", gets: 401}
      - {call: list_orchestrators_repo, with: *here, token: "${lead}", gets: 200}
      - {call: list_children, with: *here, gets: 200}
      - assert: reply.body.map(c, c.name) == [middle.name, child.name] && reply.body.all(c, c.revoked_at != null)
      - {call: revoke_orchestrator_repo, with: *lead, gets: 404}

  platform.orchestrators.org_grant:
    text: An organisation's grant holds in its repositories, and revoking it spares the children of another grant.
    scenario:
      - do: fresh_orchestrator
      - do: fresh_child
        with: {label: one, by: "${lead}"}
      - {call: set_orchestrator_org, with: {org: "${org}", body: {agent: "${lead_name}"}}, gets: 200}
      - call: create_repository_org
        with: {org: "${org}", body: {name: second}}
        assuming: 201
      - call: spawn_child
        with: {owner: "${org}", repo: second, body: {<<: *child, label: two}}
        token: ${lead}
        gets: 201
      - {call: list_orchestrators_org, with: {org: "${org}"}, gets: 200}
      - assert: reply.body.orchestrators.map(o, o.children) == [2] && reply.body.orchestrators[0].scope == 'org'
      - {call: list_orchestrators_repo, with: *here, gets: 200}
      - {call: revoke_orchestrator_org, with: {org: "${org}", sponsor: "${person}", label: lead}, gets: 200}
      - assert: reply.body.revoked == [person + '/two']
      - {call: list_orchestrators_repo, with: *here, token: "${child.token}", gets: 200}
      - assert: reply.body.orchestrators.map(o, o.children) == [1]
