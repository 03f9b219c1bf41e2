capability: platform

links:
  list_events.wait: {always: 0}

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
    text: A page's events are in rising order, after `since` and not past the page's own cursor.
    on: http list_events 200 where has(request.since) && has(reply.body.events)
    assert: >-
      int(reply.body.cursor) >= int(request.since)
      && reply.body.events.all(e, int(e.cursor) > int(request.since) && int(e.cursor) <= int(reply.body.cursor))
      && reply.body.events.map(e, int(e.cursor)) == reply.body.events.map(e, int(e.cursor)).distinct().sort()

  platform.feed.exact_cursor:
    text: Reading from an event's cursor gives exactly the events after it, and from a page's cursor none again.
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
    text: Publishing under an id that the repository has had adds nothing.
    scenario:
      - do: fresh_repository
      - do: feed_end
      - call: publish_event
        with: {owner: "${org}", repo: "${repo}", body: {event: issues, id: once, payload: {n: 1}}}
        assuming: 201
        as: first
      - call: publish_event
        with: {owner: "${org}", repo: "${repo}", body: {event: issues, id: once, payload: {n: 2}}}
        gets: 201
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, gets: 200}
      - assert: reply.body.events == [first.body]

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
    text: A mention is shown to the agent that it names, and not to another plain agent.
    scenario:
      - do: fresh_repository
      - {do: fresh_agent, with: {label: bystander, grants: []}}
      - let: {bystander: "${token}"}
      - {do: fresh_agent, with: {label: named, grants: []}}
      - do: feed_end
      - call: mention_agent
        with: {owner: "${org}", repo: "${repo}", body: {agent: "${agent}", message: "${tag}"}}
        assuming: 202
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${token}", gets: 200}
      - assert: reply.body.events.map(e, [e.event, e.payload.agent, e.payload.message]) == [['channel.mention', agent, tag]]
      - {call: list_events, with: {repos: "${full_name}", since: "${since}", wait: 0}, token: "${bystander}", gets: 200}
      - assert: reply.body.events == []

  platform.feed.revoked_stream:
    text: A stream gets no event that happens after its token was revoked.
    scenario:
      - do: fresh_repository
      - {do: fresh_token, with: {input: {scopes: ["repo:read"], expires_in: 3600}}}
      - {call: list_events, with: {repos: "${full_name}"}, token: "${token}", stream: true, as: live, assuming: 200}
      - {call: revoke_token, with: {id: "${token_id}"}, assuming: 200}
      - {do: feed_push, with: {n: 1}}
      - {none: live, where: "reply.event == 'push'", for: 300ms}
