capability: platform

# A rule makes what it needs, under names that begin with its tag, and touches nothing else.
routines:
  fresh_repository:  # sets `org`, `repo` and `full_name`
    - call: create_organization
      with: {body: {name: "${tag}"}}
    - assume: reply.status == 201
    - call: create_repository_org
      with: {org: "${tag}", body: {name: main}}
    - assume: reply.status == 201
    - let: {org: "${tag}", repo: main, full_name: "${tag}/main"}

  another_repository:  # takes `name`, and sets `other`
    - call: create_repository_org
      with: {org: "${org}", body: {name: "${name}"}}
    - assume: reply.status == 201
    - let: {other: "${name}"}

  fresh_pull:  # sets `number`
    - call: create_pull
      with: {owner: "${org}", repo: "${repo}", body: {}}
    - assume: reply.status == 201
    - let: {number: "${reply.body.number}"}

  fresh_token:  # takes `input`, and sets `token`, `token_id` and `holder`
    - call: create_token
      with: {body: "${input}"}
    - assume: reply.status == 201
    - let: {token: "${reply.body.token}", token_id: "${reply.body.id}", holder: "${reply.body.holder}"}

  fresh_person:  # sets `person`, and a `token` of theirs with every scope
    - do: fresh_token
      with: {input: {holder: "${tag}-p", expires_in: 3600}}
    - let: {person: "${tag}-p"}

  fresh_member:  # the same, as a plain member of `org`
    - do: fresh_person
    - call: set_member
      with: {org: "${org}", member: "${person}", body: {role: member}}
    - assume: reply.status == 200

  fresh_agent:  # takes `label` and `grants`, and sets `person`, `agent` and its `token`
    - do: fresh_member
    - do: fresh_token
      with: {input: {holder: "${person}/${label}", grants: "${grants}", expires_in: 3600}}
    - let: {agent: "${holder}"}
