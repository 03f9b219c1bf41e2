capability: platform

remember:
  platform_cursor:
    http publish_event 201: ${reply.body.cursor}

links:
  list_events.wait: {always: 0}
  list_events.repos: ${platform_org + '/' + platform_repo}
  list_events.since: ["0", {one_of: "${seen.platform_cursor}"}]
  publish_event.body.id: ["${tag}", once, once-more]

routines:
  feed_push:
    - call: publish_event
      with: {owner: "${org}", repo: "${repo}", body: {event: push, payload: {n: "${n}"}}}
      assuming: 201
  feed_end:
    - {call: list_events, with: {repos: "${full_name}", wait: 0}, assuming: 200}
    - let: {since: "${reply.body.cursor}"}

rules:
  platform.feed.order:
    text: A page's events are in rising order, after `since` and not past the page's own cursor, and no two share an id.
    on: http list_events 200 where has(request.since) && has(reply.body.events)
    assert: >-
      int(reply.body.cursor) >= int(request.since)
      && reply.body.events.all(e, int(e.cursor) > int(request.since) && int(e.cursor) <= int(reply.body.cursor))
      && reply.body.events.map(e, int(e.cursor)) == reply.body.events.map(e, int(e.cursor)).distinct().sort()
      && size(reply.body.events.map(e, e.id).distinct()) == size(reply.body.events)

  platform.feed.as_published:
    text: An event has the kind and the payload that were published, and names its repository.
    on: http publish_event 201 where !has(request.body.id)
    assert: >-
      reply.body.event == request.body.event && reply.body.payload == request.body.payload
      && reply.body.repository == request.owner + '/' + request.repo

  platform.feed.exact_cursor:
    text: Reading from an event's cursor gives exactly the events after it, from a page's cursor none again, and from none all.
    scenario:
      - do: fresh_repository
      - {do: feed_push, with: {n: 1}}
      - let: {first: "${reply.body}"}
      - {do: feed_push, with: {n: 2}}
      - let: {second: "${reply.body}"}
      - {do: feed_push, with: {n: 3}}
      - let: {third: "${reply.body}"}
      - {call: list_events, with: {repos: "${full_name}", since: "${first.cursor}", wait: 0}, gets: 200}
      - assert: reply.body.events == [second, third]
      - {call: list_events, with: {repos: "${full_name}", since: "${reply.body.cursor}", wait: 0}, gets: 200}
      - assert: reply.body.events == []
      - {call: list_events, with: {repos: "${full_name}"}, gets: 200}
      - assert: first in reply.body.events

  platform.feed.bad_cursor:
    text: A cursor that is malformed, or past the end of the feed, gets 422.
    scenario:
      - {call: list_events, with: {since: "-1", wait: 0}, gets: 422}
      - {call: list_events, with: {since: "999999999999999", wait: 0}, gets: 422}

  platform.feed.long_poll:
    text: A poll that finds nothing waits, and is answered with the next event when that happens.
    scenario:
      - do: fresh_repository
      - do: feed_end
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 20000}, wait: false, as: poll}
      - {none: poll, for: 200ms}
      - {do: feed_push, with: {n: 1}}
      - let: {pushed: "${reply.body}"}
      - {next: poll, within: 15s}
      - assert: reply.status == 200 && reply.body.events == [pushed]

  platform.feed.stream:
    text: A stream gives the stored events after `Last-Event-ID` and then the new ones, with their cursors and names.
    scenario:
      - do: fresh_repository
      - {do: feed_push, with: {n: 1}}
      - let: {first: "${reply.body}"}
      - {do: feed_push, with: {n: 2}}
      - let: {second: "${reply.body}"}
      - call: list_events
        with: {repos: "${full_name}", since: "0"}
        headers: {Last-Event-ID: "${first.cursor}"}
        stream: true
        as: live
        gets: 200
      - {do: feed_push, with: {n: 3}}
      - let: {third: "${reply.body}"}
      - next: live
      - assert: reply.body == second && reply.id == second.cursor && reply.event == 'push'
      - next: live
      - assert: reply.body == third

  platform.feed.published_once:
    text: Publishing under an id that the repository has had adds nothing, and gets the first event. Other repositories' ids are apart.
    scenario:
      - do: fresh_repository
      - do: feed_end
      - call: publish_event
        with: {owner: "${org}", repo: "${repo}", body: {event: issues, id: once, payload: {n: 1}}}
        gets: 201
        as: first
      - call: publish_event
        with: {owner: "${org}", repo: "${repo}", body: {event: issues, id: once, payload: {n: 2}}}
        gets: 201
      - assert: reply.body == first.body && first.body.payload.n == 1
      - {do: another_repository, with: {name: second}}
      - {call: publish_event, with: {body: {event: issues, id: once, payload: {n: 3}}}, gets: 201, as: elsewhere}
      - assert: elsewhere.body.payload.n == 3 && elsewhere.body.id != first.body.id
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, gets: 200}
      - assert: reply.body.events == [first.body]
      - {call: list_events, with: {repos: "${full_name},${org}/second", since: "${since}"}, gets: 200}
      - assert: first.body in reply.body.events && elsewhere.body in reply.body.events

  platform.feed.admins_publish:
    text: A member who is no admin cannot publish an event.
    scenario:
      - do: fresh_repository
      - do: fresh_member
      - {call: publish_event, token: "${token}", gets: 403}

  platform.feed.visibility:
    text: A token gets no event of a repository that its list leaves out, or that its holder cannot see.
    scenario:
      - do: fresh_repository
      - {do: another_repository, with: {name: elsewhere}}
      - do: feed_end
      - {do: feed_push, with: {n: 1}}
      - {do: fresh_token, with: {input: {repos: ["${org}/elsewhere"], expires_in: 3600}}}
      - {call: list_events, with: {since: "${since}", wait: 0}, token: "${token}", gets: 200}
      - assert: reply.body.events.all(e, e.repository == org + '/elsewhere')
      - do: fresh_person
      - {call: list_events, with: {since: "${since}", wait: 0}, token: "${token}", gets: 200}
      - assert: reply.body.events.all(e, e.repository != full_name)

  platform.feed.mention:
    text: A mention is shown to the agent that it names, to members and to orchestrators, and is lost on a suspended agent.
    scenario:
      - do: fresh_repository
      - {do: fresh_agent, with: {label: bystander, grants: []}}
      - let: {bystander: "${token}"}
      - {do: fresh_agent, with: {label: named, grants: []}}
      - do: feed_end
      - let: {named: "${token}"}
      - do: fresh_person
      - &mention {call: mention_agent, with: {body: {agent: "${agent}", message: "é ${tag}"}}, token: "${token}", gets: 202}
      - let: {cursor: "${reply.body.cursor}"}
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${named}", gets: 200}
      - &mentioned
        assert: >-
          reply.body.events.map(e, [e.cursor, e.event, e.payload.agent, e.payload.message, e.payload.actor])
          == [[cursor, 'channel.mention', agent, 'é ' + tag, person]]
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${token}", gets: 200}
      - *mentioned
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${bystander}", gets: 200}
      - assert: reply.body.events == []
      - {call: set_orchestrator_repo, with: {body: {agent: "${person}/bystander"}}, assuming: 200}
      - *mention
      - let: {cursor: "${reply.body.cursor}"}
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${bystander}", gets: 200}
      - assert: reply.body.events.exists(e, e.cursor == cursor)
      - {call: set_member, with: {body: {role: admin}}, assuming: 200}
      - {call: suspend_agent, with: {sponsor: "${person}", label: named}, token: "${token}", gets: 200}
      - *mention
      - assert: reply.body.cursor == null

  platform.feed.revoked_stream:
    text: A stream gets no event that happens after its token was revoked.
    scenario:
      - do: fresh_repository
      - {do: fresh_token, with: {input: {scopes: ["repo:read"], expires_in: 3600}}}
      - {call: list_events, with: {repos: "${full_name}"}, token: "${token}", stream: true, as: live, gets: 200}
      - {call: revoke_token, with: {id: "${token_id}"}, assuming: 200}
      - {do: feed_push, with: {n: 1}}
      - {none: live, where: "reply.event == 'push'", for: 300ms}
