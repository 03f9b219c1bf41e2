capability: channel

rules:
  channel.open.as_asked:
    text: A new channel is empty, has the members and marks that it was given, and has an id in its organisation.
    on: channel.info to channel.open
    assert: >-
      frame.head == 0 && frame.keptBytes == 0
      && frame.channel.startsWith(request.org + '.channel.ch-')
      && frame.channel.matches('[.]ch-[0-7][0-9a-hjkmnp-tv-z]{25}$')
      && frame.members.map(m, [m.can, has(m.unverified) ? 'unverified' : ''])
      == request.members.map(m, [m.can, has(m.unverified) ? 'unverified' : ''])

  channel.open.fresh:
    text: Opening with the same members again makes another channel, with none of the first one's messages.
    scenario:
      - do: channel_open
      - do: channel_say
        with: {who: ana, words: one}
      - send: channel.open
      - assert: reply.type == 'channel.info' && reply.channel != room && reply.head == 0

  channel.open.members_once:
    text: A name that is listed twice gets `duplicate_member`.
    scenario:
      - send: channel.open
        with: {members: [{name: ana, can: speak}, {name: bo, can: speak}, {name: ana, can: listen}]}
      - do: channel_refused
        with: {code: duplicate_member}

  channel.unknown:
    text: An id that names no channel gets `unknown_channel`.
    scenario:
      - let: {room: suite.channel.ch-00000000000000000000000000, code: unknown_channel}
      - send: channel.get
        with: {channel: "${room}"}
      - do: channel_refused
      - send: channel.follow
        with: {channel: "${room}"}
      - do: channel_refused
      - do: channel_try
        with: {who: ana, words: one}
      - do: channel_refused

  channel.post.kept:
    text: A follower gets a message as it was posted, with its `note` and its `answers`, which is not checked.
    scenario:
      - do: channel_open
      - do: channel_follow
        conn: b
      - send: channel.post
        with: {channel: "${room}", from: bo, text: " two\nlines, \e[1m😀 ", note: true, answers: nothing}
        as: post
      - assert: reply.type == 'channel.posted' && reply.seq == 1
      - let: {said: "${reply.message}"}
      - assert: said.from == 'bo' && said.text == post.text && has(said.note) && said.answers == 'nothing'
      - expect: channel.message where frame.seq == 1 && frame.message == said
        conn: b
        since: following

  channel.post.members_only:
    text: A post from a stranger gets `not_member`, one from a listener gets `listen_only`, and neither is kept.
    scenario:
      - do: channel_open
      - do: channel_try
        with: {who: Ana, words: one}
      - do: channel_refused
        with: {code: not_member}
      - do: channel_try
        with: {who: cy, words: one}
      - do: channel_refused
        with: {code: listen_only}
      - do: channel_holds
        with: {count: 0}

  channel.post.size:
    text: A text may have from 0 to 65,536 bytes of UTF-8, and a longer one is refused and never cut.
    scenario:
      - do: channel_open
      - do: channel_largest
      - do: channel_try
        with: {who: ana, words: ""}
      - assert: reply.type == 'channel.posted'
      - do: channel_try
        with: {who: ana, words: "${largest}"}
      - assert: reply.type == 'channel.posted' && reply.message.text == largest
      - do: channel_try
        with: {who: ana, words: "${largest}."}
      - do: channel_refused
        with: {code: message_too_large}
      - do: channel_try
        with: {who: cy, words: "${largest}."}
      - do: channel_refused
        with: {code: listen_only}
      - do: channel_holds
        with: {count: 2}

  channel.post.reserve:
    text: A full channel refuses messages and notes, and still takes a reserved note while the reserve lasts.
    scenario:
      # The texts have 61,440 and 8,192 bytes. Two messages pass 7/8 of the capacity, and three pass all of it.
      - send: channel.open
        with: {maxBytes: 75000}
      - assume: reply.type == 'channel.info'
      - let: {room: "${reply.channel}", code: channel_full}
      - do: channel_largest
      - do: channel_try
        with: {who: ana, words: "${page.split('é').join('ééééééé')}${page.split('é').join('.')}"}
      - assert: reply.type == 'channel.posted'
      - send: channel.post
        with: {channel: "${room}", from: bo, text: "${page}", note: true}
      - do: channel_refused
      - send: channel.post
        with: {channel: "${room}", from: bo, text: "${page}", note: true, reserved: true}
      - assert: reply.type == 'channel.posted'
      - send: channel.post
        with: {channel: "${room}", from: bo, text: "${page}", note: true, reserved: true}
      - do: channel_refused
      - do: channel_holds
        with: {count: 2}

  channel.post.once:
    text: A member's key gives one message, on whichever connection it comes again, and is that member's alone.
    scenario:
      - do: channel_open
      - send: channel.post
        with: {channel: "${room}", from: ana, text: one, key: k}
      - assume: reply.type == 'channel.posted'
      - let: {said: "${reply.message}"}
      - send: channel.post
        conn: b
        with: {channel: "${room}", from: ana, text: one, key: k}
      - assert: reply.type == 'channel.posted' && reply.seq == 1 && reply.message == said
      - send: channel.post
        with: {channel: "${room}", from: bo, text: one, key: k}
      - assert: reply.type == 'channel.posted' && reply.seq == 2

  channel.follow.replays:
    text: A follower is sent the messages past `after`, in order and from no other channel, and then catches up.
    scenario:
      - do: channel_open
      - do: channel_say
        with: {who: ana, words: one}
      - do: channel_say
        with: {who: bo, words: two}
      - do: channel_say
        with: {who: ana, words: three}
      - let: {first: "${room}"}
      - do: channel_open
      - do: channel_say
        with: {who: ana, words: elsewhere}
      - send: channel.follow
        with: {channel: "${first}", after: 1}
      - expect: channel.caught_up where frame.channel == first
      - assert: >-
          received.filter(e, e.type == 'channel.message' && e.channel in [first, room])
          .map(e, string(e.seq) + e.message.text) == ['2two', '3three']

  channel.follow.shared:
    text: Followers who have caught up all get the next message, the one who posted it too.
    scenario:
      - do: channel_open
      - do: channel_say
        with: {who: ana, words: one}
      - do: channel_follow
        conn: b
      - await: channel.caught_up where frame.channel == room
        conn: b
      - do: channel_follow
      - await: channel.caught_up where frame.channel == room
      - do: channel_say
        with: {who: bo, words: two}
      - expect: channel.message where frame.channel == room && frame.seq == 2
      - expect: channel.message where frame.channel == room && frame.seq == 2
        conn: b

  channel.post.durable:
    text: After a crash a channel still has its messages, knows their keys, and numbers the next one after them.
    scenario:
      - do: channel_open
      - do: channel_follow
      - send: channel.post
        with: {channel: "${room}", from: ana, text: one, key: k}
      - await: channel.message where frame.channel == room
      - restart: abruptly
      - do: channel_follow
        conn: b
      - await: channel.caught_up where frame.channel == room
        conn: b
      - send: channel.post
        conn: b
        with: {channel: "${room}", from: ana, text: one, key: k}
      - assert: reply.type == 'channel.posted' && reply.seq == 1
      - do: channel_try
        conn: b
        with: {who: ana, words: two}
      - assert: reply.type == 'channel.posted' && reply.seq == 2

  channel.follow.ends:
    text: Nothing of a channel follows `channel.unfollowed`, and the connection's other channels go on.
    scenario:
      - do: channel_open
      - do: channel_follow
      - let: {first: "${room}"}
      - do: channel_open
      - do: channel_follow
      - send: channel.unfollow
        with: {channel: "${first}"}
        as: left
      - send: channel.post
        with: {channel: "${first}", from: ana, text: one}
      - do: channel_say
        with: {who: ana, words: two}
      - expect: channel.message where frame.channel == room
        since: left
      - never: channel.message where frame.channel == first
        for: 500ms  # A push that follows the store may come after the barrier.
        since: left

  channel.automatic.withheld:
    text: After 8 automatic messages in a row the next are withheld from agents, until a person speaks.
    scenario:
      - do: channel_open
      - &automatic
        send: channel.post
        with: {channel: "${room}", from: bo, text: again, automatic: true}
      - *automatic
      - *automatic
      - *automatic
      - *automatic
      - *automatic
      - *automatic
      - *automatic
      - send: channel.post
        with: {channel: "${room}", from: ana, text: aside, note: true}
      - *automatic
      - do: channel_say
        with: {who: ana, words: go on}
      - *automatic
      - do: channel_follow
      - await: channel.message where frame.channel == room && frame.seq == 12
      - assert: >-
          received.filter(e, e.type == 'channel.message' && e.channel == room && has(e.withheld))
          .map(e, e.seq) == [10]

  channel.agent.answers:
    text: A session's agent answers each message once and in order, and answers neither a note nor itself.
    needs: spends
    scenario:
      - do: channel_with_agent
      - do: channel_follow
      - send: channel.post
        with: {channel: "${room}", from: ana, text: "${params.prompt} ${tag}", note: true}
      - do: channel_say
        with: {who: ana, words: "${params.prompt} ${tag}"}
      - let: {one: "${reply.message.id}"}
      - do: channel_say
        with: {who: ana, words: "${params.prompt} ${tag}"}
      - let: {two: "${reply.message.id}"}
      - expect: channel.message where frame.message.answers == two
        since: following
        within: ${params.turn_timeout + params.turn_timeout}
      - assert: >-
          received.filter(e, e.type == 'channel.message' && e.channel == room && e.message.from == 'bot')
          .map(e, e.message.answers) == [one, two]
      - do: channel_holds
        with: {count: 5}

  channel.agent.owned:
    text: No client posts as a session's agent, and a session that does not exist cannot be a member.
    needs: spends
    scenario:
      - do: channel_with_agent
      - do: channel_try
        with: {who: bot, words: "${params.prompt}"}
      - do: channel_refused
        with: {code: session_owned}
      - do: channel_holds
        with: {count: 0}
      - send: channel.open
        with: {members: [{name: bot, can: speak, session: "${tag}"}]}
      - do: channel_refused
        with: {code: unknown_session}
