capability: platform

rules:
  platform.token.repositories:
    text: A token with a list of repositories works on those, in any case, and gets 403 on others and on their owner.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: second}}
      - {do: fresh_token, with: {input: {repos: ["${org}/MAIN"], expires_in: 3600}}}
      - {call: get_repository, with: {owner: "${org}", repo: Main}, token: "${token}", gets: 200}
      - {call: get_repository, with: {owner: "${org}", repo: "${other}"}, token: "${token}", gets: 403}
      - {call: list_repositories_org, with: {org: "${org}"}, token: "${token}", gets: 403}

  platform.token.admin_alone:
    text: The scope `admin` implies no other.
    scenario:
      - do: fresh_repository
      - {do: fresh_token, with: {input: {scopes: [admin], expires_in: 3600}}}
      - {call: get_repository, with: {owner: "${org}", repo: "${repo}"}, token: "${token}", gets: 403}

  platform.token.no_more_power:
    text: A token cannot make one with a scope, a repository, a grant, a holder or a lifetime beyond its own.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: second}}
      - do: fresh_member
      - do: fresh_token
        with: {input: {holder: "${person}", scopes: [admin, "repo:read"], repos: ["${full_name}"], expires_in: 600}}
      - let: {maker: "${reply.body}"}
      - &refused {call: create_token, with: {body: {scopes: [hooks]}}, token: "${token}", gets: 403}
      - {<<: *refused, with: {body: {repos: ["${org}/${other}"]}}}
      - {<<: *refused, with: {body: {holder: "${person}/bot", grants: [pr], scopes: []}}}
      - {<<: *refused, with: {body: {holder: "${tag}-q"}}}
      - {call: create_token, with: {body: {expires_in: 3600}}, token: "${token}", gets: 201}
      - assert: reply.body.scopes != null && reply.body.scopes.sort() == ['admin', 'repo:read']
      - assert: reply.body.repos == [full_name]
      - assert: timestamp(reply.body.expires_at) <= timestamp(maker.expires_at)

  platform.token.grants:
    text: An agent's token has the scopes that its grants bring, and an agent makes no tokens.
    scenario:
      - do: fresh_repository
      - {do: fresh_agent, with: {label: bot, grants: [review, merge]}}
      - {call: current_token, token: "${token}", gets: 200}
      - assert: reply.body.holder == agent && reply.body.scopes.sort() == ['pulls:write', 'repo:read']
      - {do: fresh_token, with: {input: {holder: "${agent}", scopes: [admin], expires_in: 3600}}}
      - {call: create_token, with: {body: {scopes: []}}, token: "${token}", gets: 403}

  platform.token.revoked:
    text: A revoked token gets 401 at once, and so does every token that was made with it.
    scenario:
      - do: fresh_person
      - {call: create_token, with: {body: {note: made}}, token: "${token}", assuming: 201, as: made}
      - {call: revoke_token, with: {id: "${token_id}"}, gets: 200}
      - assert: reply.body.revoked.sort() == [token_id, made.body.id].sort()
      - {call: current_token, token: "${token}", gets: 401}
      - {call: current_token, token: "${made.body.token}", gets: 401}
      - {call: revoke_token, with: {id: "${token_id}"}, gets: 404}

  platform.token.private:
    text: A person lists and revokes their own tokens alone, and no list holds a secret.
    scenario:
      - {do: fresh_token, with: {input: {holder: "${tag}-q", expires_in: 3600}}}
      - let: {theirs: "${token_id}"}
      - do: fresh_person
      - {call: list_tokens, token: "${token}", gets: 200}
      - assert: reply.body.map(t, t.id) == [token_id] && !reply.text.contains(token)
      - {call: revoke_token, with: {id: "${theirs}"}, token: "${token}", gets: 404}
