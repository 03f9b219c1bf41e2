capability: platform

rules:
  platform.profile.patch:
    text: A change to a profile leaves the fields that it does not give, and one with an unknown field is refused whole.
    scenario:
      - do: fresh_person
      - {call: update_profile_user, with: {body: {displayName: First, location: Here}}, token: "${token}", gets: 200}
      - {call: update_profile_user, with: {body: {displayName: Second}}, token: "${token}", gets: 200}
      - {call: update_profile_user, raw: '{"location": "There", "picture": null}', token: "${token}", gets: 422}
      - {call: get_profile_user, token: "${token}", gets: 200}
      - assert: reply.body.displayName == 'Second' && reply.body.location == 'Here'

  platform.rename.token_follows:
    text: A token's repository list follows a rename, and never covers a repository that takes the old name.
    scenario:
      - do: fresh_repository
      - {do: fresh_token, with: {input: {scopes: ["repo:read"], repos: ["${full_name}"], expires_in: 3600}}}
      - {call: rename_repo, with: {owner: "${org}", repo: "${repo}", body: {name: renamed}}, gets: 200}
      - {call: get_rename_repo, with: {owner: "${org}", repo: renamed}, gets: [200, 404]}
      - assume: reply.status == 200 && reply.body.job != null && reply.body.job.phase == 'complete'
      - {call: create_repository_org, with: {org: "${org}", body: {name: "${repo}"}}, gets: 201}
      - {call: get_repository, with: {owner: "${org}", repo: renamed}, token: "${token}", gets: 200}
      - {call: get_repository, with: {owner: "${org}", repo: "${repo}"}, token: "${token}", gets: [403, 404]}

  platform.rename.taken:
    text: A rename to a name that is taken, in any case, gets 409, one to the present name gets 422, and neither changes anything.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: taken}}
      - {call: rename_repo, with: {owner: "${org}", repo: "${repo}", body: {name: TAKEN}}, gets: 409}
      - {call: rename_repo, with: {body: {name: taken}}, gets: 422}
      - {call: rename_org, with: {body: {name: "${org}"}}, gets: 422}
      - {call: create_organization, with: {body: {name: "${org}-taken"}}, assuming: 201}
      - {call: rename_org, with: {org: "${org}", body: {name: "${org}-TAKEN"}}, gets: 409}
      - {call: get_rename_repo, with: {owner: "${org}", repo: "${repo}"}, gets: 200}
      - assert: reply.body.job == null

  platform.rename.job:
    text: The job of a rename says what was renamed, and has counted every repository once it is complete.
    on: http get_rename 200 where reply.body.job.phase == 'complete'
    assert: >-
      reply.body.job.copied == size(reply.body.job.repos) && reply.body.job.rebound == size(reply.body.job.repos)
      && reply.body.job.error == null && (!reply.body.job.org || reply.body.job.orgOwner)
      && (reply.body.job.org || size(reply.body.job.repos) == 1)

  platform.rename.all_follows:
    text: An organisation's repositories, with their ids, and its profile, hooks and runner groups follow it to its new name.
    scenario:
      - do: fresh_repository
      - {call: get_repository, assuming: 200, as: before}
      - {do: idle_hook}
      - {call: update_profile_org, with: {org: "${org}", body: {location: Here, displayName: "é 日本語 😀"}}, gets: 200}
      - {call: update_profile_org, with: {org: "${org}", body: {displayName: ""}}, gets: 200}
      - {call: get_profile_org, gets: 200}
      - call: update_runner_group_org
        with: {org: "${org}", group: default, body: {repositories: ["${full_name}"]}}
        gets: 200
      - {call: rename_org, with: {org: "${org}", body: {name: "${org}-new"}}, gets: 200}
      - {call: get_rename_org, with: {org: "${org}-new"}, gets: [200, 404]}
      - assume: reply.status == 200 && reply.body.job != null && reply.body.job.phase == 'complete'
      - assert: reply.body.job.org && reply.body.job.repos.map(r, r.to) == [org + '-new/' + repo]
      - {call: get_profile_org, with: {org: "${org}-new"}, gets: 200}
      - assert: reply.body.location == 'Here'
      - {call: get_runner_group_org, with: {org: "${org}-new", group: default}, gets: 200}
      - assert: reply.body.repositories == [org + '-new/' + repo]
      - {call: get_repository, with: {owner: "${org}", repo: "${repo}"}, gets: 404}
      - {call: get_repository, gets: 200}
      - assert: reply.body.id == before.body.id
      - {call: get_hook_repo, gets: 200}
