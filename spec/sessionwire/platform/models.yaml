capability: platform

# What is written is what is then read, and a list holds exactly what exists.
#
# Keys hold names, so a record that has been renamed is known again only once it is read under its new name.
# No model judges a 404, since a token that cannot see a record gets one too.

x-whole: &whole >-
  !('link' in reply.headers) && !has(request.cursor) && (!has(request.page) || request.page == 1)
  && (!has(request.per_page) || request.per_page == 100)

x-hook: &hook >-
  ${[reply.body.active || reply.body.disabled_reason != null, reply.body.events.sort(), reply.body.config,
  reply.body.created_at]}
x-listed-hook: &listed_hook ${[item.active || item.disabled_reason != null, item.events.sort(), item.config, item.created_at]}

x-group: &group >-
  ${[reply.body.name, reply.body.visibility, reply.body.allow_public_repositories, size(reply.body.repositories)]}
x-token: &token >-
  ${[reply.body.holder, reply.body.grants.sort(), reply.body.note, reply.body.created_at]}

rules:
  platform.token.recorded:
    text: A token is shown as it was made, and is not listed once it is revoked.
    model:
      - {set: http create_token 201, per: "${reply.body.id}", value: *token}
      - {remove: http revoke_token 200, each: "${reply.body.revoked}", per: "${item}"}
      - {report: http current_token 200, per: "${reply.body.id}", value: *token}
      - list: http list_tokens 200
        each: ${reply.body}
        per: ${item.id}
        value: ${[item.holder, item.grants.sort(), item.note, item.created_at]}
        complete: false  # It depends on who asks.

  platform.organization.members:
    text: An organisation lists exactly the people who were added and not removed, each with their last role.
    per: ${[request.org, request.member]}
    model:
      - {set: http set_member 200, value: "${request.body.role}"}
      - {remove: http remove_member 204}
      - list: http list_members 200
        each: ${reply.body}
        per: ${[request.org, item.name]}
        value: ${item.role}
        filter: key[0] == request.org
        complete: *whole

  platform.repository.recorded:
    text: A repository is read and listed as it was made, and is private unless it was said not to be.
    model:
      - set: http create_repository_org 201
        per: ${(request.org + '/' + request.body.name).lowerAscii()}
        value: ${[reply.body.id, request.body.name, !has(request.body.private) || request.body.private]}
      - {set: http create_import_org 202, per: "${reply.body.repository.lowerAscii()}"}
      - forget: http rename_repo 200
        each: ${[request.repo, request.body.name]}
        per: ${(request.owner + '/' + item).lowerAscii()}
      - report: http get_repository 200
        per: ${(request.owner + '/' + request.repo).lowerAscii()}
        value: ${[reply.body.id, reply.body.name, reply.body.private]}
      - list: http list_repositories_org 200
        each: ${reply.body}
        per: ${item.full_name.lowerAscii()}
        value: ${[item.id, item.name, item.private]}
        filter: key.startsWith(request.org.lowerAscii() + '/')
        complete: *whole

  platform.profile.kept:
    text: Each field of an organisation's profile is as it was last given.
    per: ${[request.org, item]}
    model:
      - {set: http update_profile_org 200, each: "${request.body.map(name, name)}", value: "${request.body[item]}"}
      - {report: http get_profile_org | update_profile_org 200, each: "${reply.body.map(name, name)}", value: "${reply.body[item]}"}

  platform.hooks.kept_repo:
    text: A repository's hook is read and listed as it was last written, until it is deleted.
    per: ${[request.owner, request.repo, request.hook]}
    model:
      - {set: http create_hook_repo 201, per: "${[request.owner, request.repo, reply.body.id]}", value: *hook}
      - {set: http update_hook_repo 200, value: *hook}
      - {remove: http delete_hook_repo 200}
      - {report: http get_hook_repo 200, value: *hook}
      - list: http list_hooks_repo 200
        each: ${reply.body}
        per: ${[request.owner, request.repo, item.id]}
        value: *listed_hook
        filter: key[0] == request.owner && key[1] == request.repo
        complete: *whole

  platform.hooks.kept_org:
    text: An organisation's hook is read and listed as it was last written, until it is deleted.
    per: ${[request.org, request.hook]}
    model:
      - {set: http create_hook_org 201, per: "${[request.org, reply.body.id]}", value: *hook}
      - {set: http update_hook_org 200, value: *hook}
      - {remove: http delete_hook_org 200}
      - {report: http get_hook_org 200, value: *hook}
      - list: http list_hooks_org 200
        each: ${reply.body}
        per: ${[request.org, item.id]}
        value: *listed_hook
        filter: key[0] == request.org
        complete: *whole

  platform.runner.listed:
    text: An account lists exactly the runners that were registered and not removed, each under its name.
    model:
      - set: http register_runner 201
        per: "${[has(request.org) ? request.org : request.name, reply.body.id]}"
        value: ${request.body.name}
      - remove: http remove_runner 200
        per: "${[has(request.org) ? request.org : request.name, request.runner]}"
      - list: http list_runners 200
        each: ${reply.body.runners}
        per: "${[has(request.org) ? request.org : request.name, item.gild_id]}"
        value: ${item.name}
        filter: &of_the_account "key[0] == (has(request.org) ? request.org : request.name)"
        complete: *whole

  platform.runner.group_kept:
    text: A runner group is read and listed as it was last written, until it is deleted.
    per: "${[has(request.org) ? request.org : request.name, request.group]}"
    model:
      - set: http create_runner_group 201
        per: "${[has(request.org) ? request.org : request.name, reply.body.id]}"
        value: *group
      - {set: http update_runner_group 200, value: *group}
      - {remove: http delete_runner_group 200}
      - {report: http get_runner_group 200, value: *group}
      - list: http list_runner_groups 200
        each: ${reply.body.runner_groups}
        per: "${[has(request.org) ? request.org : request.name, item.id]}"
        value: ${[item.name, item.visibility, item.allow_public_repositories, size(item.repositories)]}
        filter: *of_the_account
        complete: *whole

  platform.feed.complete:
    text: A page of a repository's feed holds every event that was published between its two cursors, unaltered.
    model:
      - set: http publish_event 201
        per: ${[request.owner + '/' + request.repo, int(reply.body.cursor)]}
        value: ${reply.body}
      - list: http list_events 200 where request.repos == platform_org + '/' + platform_repo && !platform_renamed
        each: ${reply.body.events}
        per: ${[item.repository, int(item.cursor)]}
        value: ${item}
        filter: >-
          key[0] == request.repos && key[1] <= int(reply.body.cursor)
          && key[1] > (has(request.since) ? int(request.since) : 0)

  platform.receipts.listed:
    text: A pull request or a commit lists exactly its own receipts, each as it was last written.
    model:
      - set: http write_receipt 201
        per: ${[request.owner, request.repo, reply.body.target, reply.body.id]}
        value: ${reply.body}
      - list: http list_receipts 200 where !platform_renamed
        each: ${reply.body}
        per: ${[request.owner, request.repo, item.target, item.id]}
        value: ${item}
        filter: >-
          key[0] == request.owner && key[1] == request.repo && key[2].lowerAscii()
          == (has(request.sha) ? 'commit:' + request.sha.lowerAscii() : 'pull:' + string(request.number))
        complete: *whole

  platform.orchestrators.listed:
    text: A grant is listed with its last limit until it is revoked, and an organisation's is in its repositories' lists.
    model:
      - set: http set_orchestrator 200
        per: "${[has(request.org) ? request.org : request.owner + '/' + request.repo, request.body.agent]}"
        value: "${has(request.body.child_limit) ? request.body.child_limit : 10}"
      - remove: http revoke_orchestrator 200
        each: ${[reply.body.agent] + reply.body.revoked}
        per: "${[has(request.org) ? request.org : request.owner + '/' + request.repo, item]}"
      - list: http list_orchestrators 200
        each: ${reply.body.orchestrators}
        per: >-
          ${[has(request.org) ? request.org : request.owner + (item.scope == 'org' ? '' : '/' + request.repo), item.agent]}
        value: ${item.child_limit}
        filter: "key[0] in (has(request.org) ? [request.org] : [request.owner, request.owner + '/' + request.repo])"
        complete: *whole

  platform.import.state:
    text: An import stays in the state that its last move led to.
    per: ${request.owner + '/' + request.repo}
    model:
      - {set: http create_import 202, per: "${reply.body.repository}", value: queued}
      - {set: http claim_import 200 where reply.body != null, value: running}
      - {set: http finish_import 200, value: "${reply.body.state}"}
      - {set: http retry_import 200, value: queued}
      - {set: http cut_over_import 200, value: cutover}
      - {forget: http claim_import 200 where has(request.lease_ms)}  # A short lease may run out at any moment.
      - {report: http get_import | import_heartbeat 200, value: "${reply.body.state}"}
