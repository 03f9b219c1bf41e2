capability: platform

rules:
  platform.token.as_asked:
    text: A new token has the holder, scopes, repositories, grants and note that were asked for, and lasts no longer.
    on: http create_token 201
    assert: >-
      (!has(request.body.holder) || reply.body.holder.lowerAscii() == request.body.holder.lowerAscii())
      && (!has(request.body.scopes) || reply.body.scopes.distinct().sort() == request.body.scopes.distinct().sort())
      && (!has(request.body.repos) || reply.body.repos.map(name, name.lowerAscii()).distinct().sort()
      == request.body.repos.map(name, name.lowerAscii()).distinct().sort())
      && reply.body.grants.distinct().sort() == (has(request.body.grants) ? request.body.grants : []).distinct().sort()
      && reply.body.note == (has(request.body.note) ? request.body.note : '')
      && (!has(request.body.expires_in)
      || int(timestamp(reply.body.expires_at)) - int(timestamp(reply.body.created_at)) <= request.body.expires_in + 5)

  platform.token.grant_scopes:
    text: Unless its scopes are given, an agent's token has exactly those that its grants bring.
    on: http create_token 201 where reply.body.holder.contains('/') && !has(request.body.scopes)
    assert: >-
      reply.body.scopes.sort() == (['repo:read'] + reply.body.grants.map(grant,
      grant == 'pr' ? ['repo:write', 'issues:write', 'pulls:write'] : grant in ['review', 'queue'] ? ['pulls:write'] : []
      ).flatten()).distinct().sort()

  platform.token.expires:
    text: A token gets 401 once its time is up.
    scenario:
      - {do: fresh_token, with: {input: {scopes: [], expires_in: 1}}}
      - pause: 2s  # A server may count in whole seconds.
      - {call: current_token, token: "${token}", gets: 401}

  platform.token.valid_input:
    text: A token is refused for a repository that does not exist, and for a person with grants.
    scenario:
      - {call: create_token, with: {body: {repos: ["${tag}/missing"], expires_in: 60}}, gets: [404, 422]}
      - {call: create_token, with: {body: {holder: "${tag}-p", grants: [pr], expires_in: 60}}, gets: [403, 422]}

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
    text: A person makes tokens for their own agents, with the scopes of their grants, and an agent makes none.
    scenario:
      - do: fresh_person
      - let: {agent: "${person}/bot", maker: "${token}"}
      - {call: create_token, with: {body: {holder: "${agent}", grants: [queue]}}, token: "${maker}", gets: 201}
      - {call: create_token, with: {body: {holder: "${agent}", grants: [merge, coordinate]}}, token: "${maker}", gets: 201}
      - {call: create_token, with: {body: {holder: "${agent}", grants: [review, merge]}}, token: "${maker}", gets: 201}
      - {call: current_token, token: "${reply.body.token}", gets: 200}
      - assert: reply.body.holder == agent && reply.body.scopes.sort() == ['pulls:write', 'repo:read']
      - {do: fresh_token, with: {input: {holder: "${agent}", scopes: [admin], expires_in: 3600}}}
      - {call: create_token, with: {body: {scopes: []}}, token: "${token}", gets: 403}

  platform.token.revoked:
    text: A revoked token gets 401 at once, and so does every token that was made with it.
    scenario:
      - do: fresh_person
      - {call: create_token, with: {body: {note: "é 日本語 😀"}}, token: "${token}", gets: 201, as: made}
      - {call: create_token, with: {body: {}}, token: "${made.body.token}", gets: 201, as: last}
      - {call: revoke_token, with: {id: "${token_id}"}, gets: 200}
      - assert: reply.body.revoked.sort() == [token_id, made.body.id, last.body.id].sort()
      - {call: current_token, token: "${token}", gets: 401}
      - {call: current_token, token: "${made.body.token}", gets: 401}
      - {call: current_token, token: "${last.body.token}", gets: 401}
      - {call: revoke_token, with: {id: "${token_id}"}, gets: 404}
      - do: fresh_person
      - {call: list_tokens, token: "${token}", gets: 200}

  platform.token.private:
    text: A person lists, oldest first, and revokes only their own and their agents' tokens, and no list holds a secret.
    scenario:
      - {do: fresh_token, with: {input: {holder: "${tag}-q", expires_in: 3600}}}
      - let: {theirs: "${token_id}"}
      - do: fresh_person
      - {call: create_token, with: {body: {holder: "${person}/bot"}}, token: "${token}", assuming: 201, as: bot}
      - {call: list_tokens, token: "${token}", gets: 200}
      - assert: reply.body.map(t, t.id) == [token_id, bot.body.id] && !reply.text.contains(token)
      - {call: revoke_token, with: {id: "${theirs}"}, token: "${token}", gets: 404}
