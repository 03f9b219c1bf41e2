capability: platform

cleanup:
  tokens:
    description: A person or an agent that a token brought into being stays, with no token.
    made: http create_token 201
    undo: {call: revoke_token, with: {id: "${reply.body.id}"}, gone: &gone reply.status == 404}

  repository webhooks:
    made: http create_hook_repo 201
    undo:
      call: delete_hook_repo
      with: {owner: "${request.owner}", repo: "${request.repo}", hook: "${reply.body.id}"}
      gone: *gone
    moved: &with_its_repository
      http rename_org 200 where request.org == thing.owner: {owner: "${request.body.name}"}
      http rename_repo 200 where request.owner == thing.owner && request.repo == thing.repo:
        repo: ${request.body.name}

  organisation webhooks:
    made: http create_hook_org 201
    undo: {call: delete_hook_org, with: {org: "${request.org}", hook: "${reply.body.id}"}, gone: *gone}
    moved: &with_its_organisation
      http rename_org 200 where request.org == thing.org: {org: "${request.body.name}"}

  organisation runners:
    made: http register_runner_org 201
    undo: {call: remove_runner_org, with: {org: "${request.org}", runner: "${reply.body.id}"}, gone: *gone}
    moved: *with_its_organisation

  personal runners:
    made: http register_runner_user 201
    undo: {call: remove_runner_user, with: {name: "${request.name}", runner: "${reply.body.id}"}, gone: *gone}

  organisation runner groups:
    made: http create_runner_group_org 201
    undo: {call: delete_runner_group_org, with: {org: "${request.org}", group: "${reply.body.id}"}, gone: *gone}
    moved: *with_its_organisation

  personal runner groups:
    made: http create_runner_group_user 201
    undo: {call: delete_runner_group_user, with: {name: "${request.name}", group: "${reply.body.id}"}, gone: *gone}

  claims of imports:
    description: The import fails. The claim's token ends with its lease, or with the token that claimed.
    made: http claim_import 200 where reply.body != null
    undo:
      call: finish_import
      with: {owner: "${request.owner}", repo: "${request.repo}", body: {warnings: [], error: The check has ended.}}
      token: ${reply.body.token}
      gone: reply.status in [401, 409]
    moved: *with_its_repository

  child agents:
    description: Their tokens end with their orchestrator's, which is revoked.
    made: http spawn_child 201

  organisations:
    description: Their members and orchestrators stay with them.
    made: http create_organization 201

  repositories:
    description: Their imports, pull requests, receipts and events stay with them.
    made: http create_repository | create_import 2xx
