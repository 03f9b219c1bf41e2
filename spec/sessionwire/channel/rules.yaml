capability: channel

rules:
  channel.open.as_asked:
    text: A new channel is empty, has the members and capacity that it was given, and has an id in its organisation.
    on: channel.info to channel.open
    assert: >-
      frame.head == 0 && frame.keptBytes == 0
      && frame.maxBytes == (has(request.maxBytes) ? request.maxBytes : 67108864)
      && frame.channel.startsWith(request.org + '.channel.ch-')
      && frame.channel.matches('[.]ch-[0-7][0-9a-hjkmnp-tv-z]{25}$')
      && frame.members.map(m, [m.name, m.can, has(m.unverified), has(m.session) ? m.session : ''])
      == request.members.map(m, [m.name, m.can, has(m.unverified), has(m.session) ? m.session : ''])

  channel.open.fresh:
    text: Each `channel.open` makes another channel, even with the same members.
    on: channel.info to channel.open
    assert: "!(frame.channel in seen.chat)"

  channel.open.members_once:
    text: A name that is listed twice gets `duplicate_member`.
    scenario:
      - send: channel.open
        with: {members: [{name: ana, can: speak}, {name: bo, can: speak}, {name: ana, can: listen}]}
      - do: channel_refused
        with: {code: duplicate_member}

  channel.info.same:
    text: A channel's members, capacity and time of opening never change.
    model:
      - report: channel.info
        per: ${frame.channel}
        value: ${[frame.members, frame.maxBytes, frame.opened]}

  channel.info.head:
    text: Each post that is stored takes the next `seq`, and `head` is the last. A refused post takes none.
    per: ${request.channel}
    model:
      - set: channel.info to channel.open
        per: ${frame.channel}
        value: 0
      - set: channel.posted to channel.post where !has(request.key)
        value: ${frame.seq}
      - set: channel.posted to channel.post
      - report: channel.posted to channel.post where !has(request.key) && request.channel in seen.chat
        value: ${frame.seq - 1}
      - report: channel.info to channel.get where request.channel in seen.chat
        value: ${frame.head}

  channel.info.kept_bytes:
    text: A message counts as its UTF-8 bytes in compact JSON, and one more.
    scenario:
      - do: channel_open
      - do: channel_say
        with: {who: ana, words: "é\n"}
      # 37 bytes of keys and punctuation, 26 of the id, 3 of the name, 4 of the text, and the line feed.
      - let: {counted: "${71 + size(reply.message.at)}"}
      - do: channel_get
      - assert: reply.type == 'channel.info' && reply.keptBytes == counted

  channel.answer.names_channel:
    text: An answer names the channel that its command named.
    on: channel.info | channel.posted | channel.following | channel.unfollowed where has(request.channel)
    assert: frame.channel == request.channel

  channel.error.has_cause:
    text: A command is refused only with a code whose cause it has.
    on: channel.error where frame.code != 'store_failed'
    assert: >-
      request.type == 'channel.open' ? (frame.code == 'duplicate_member'
        ? size(request.members.map(m, m.name).distinct()) < size(request.members)
        : frame.code == 'unknown_session' && request.members.exists(m, has(m.session)))
      : frame.code in ['unknown_channel', 'session_owned'] ? !(request.channel in seen.chat)
      : frame.code == 'too_many_followed' ? request.type == 'channel.follow'
      : frame.code == 'message_too_large' ? size(request.text) * 4 > 65536
      : frame.code in ['not_member', 'listen_only', 'channel_full'] && request.type == 'channel.post'

  channel.error.order:
    text: A post that is wrong in several ways gets the code that is checked first.
    scenario:
      - send: channel.open
        with: {maxBytes: 1}
      - assert: reply.type == 'channel.info'
      - let: {room: "${reply.channel}"}
      - do: channel_largest
      - {do: channel_try, with: {who: dee, words: "${largest}."}}
      - {do: channel_refused, with: {code: not_member}}
      - {do: channel_try, with: {who: cy}}
      - {do: channel_refused, with: {code: listen_only}}
      - {do: channel_try, with: {who: ana}}
      - {do: channel_refused, with: {code: message_too_large}}
      - {do: channel_try, with: {who: Ana, words: one}}
      - do: channel_get

  channel.unknown:
    text: An id that names no channel gets `unknown_channel`, except from `channel.unfollow`.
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
      - send: channel.unfollow
        with: {channel: "${room}"}
      - assert: reply.type == 'channel.unfollowed'

  channel.post.kept:
    text: A message is stored as it was posted, with its `note` and its `answers`, which is not checked.
    # Half a surrogate pair cannot be stored as UTF-8, so U+FFFD may stand for it.
    on: channel.posted to channel.post where !has(request.key)
    assert: >-
      frame.message.from == request.from && has(frame.message.note) == has(request.note)
      && (has(request.answers) ? frame.message.answers == request.answers : !has(frame.message.answers))
      && (frame.message.text == request.text
      || (frame.message.text.contains('\ufffd') && size(frame.message.text) == size(request.text)
      && frame.message.text.split('\ufffd').all(part, request.text.contains(part))))

  channel.message.same:
    text: Followers get the message that its poster was shown, and no other message has its id.
    model:
      - report: channel.posted | channel.message
        per: ${[frame.channel, frame.seq]}
        value: >-
          ${['id', 'from', 'at', 'text', 'note', 'answers'].map(name,
          name in frame.message ? frame.message[name] : null)}
      - report: channel.posted | channel.message
        per: ${[frame.channel, frame.message.id]}
        value: ${frame.seq}

  channel.post.members_only:
    text: A post from a stranger gets `not_member`, one from a listener gets `listen_only`, and no other gets either.
    initially: null
    per: ${[request.channel, request.from]}
    model:
      - set: channel.info to channel.open
        each: ${frame.members}
        per: ${[frame.channel, item.name]}
        value: ${item.can}
      - report: channel.posted to channel.post where request.channel in seen.chat
        value: speak
      - report: >-
          channel.error to channel.post where request.channel in seen.chat
          && frame.code in ['not_member', 'listen_only', 'channel_full']
        value: "${frame.code == 'not_member' ? null : frame.code == 'listen_only' ? 'listen' : 'speak'}"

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
      - do: channel_get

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
      - do: channel_get

  channel.post.once:
    text: A member's key gives one message, on whichever connection it comes again, and no other post gives that one.
    model:
      - report: channel.posted to channel.post where has(request.key)
        per: ${[request.channel, request.from, request.key]}
        value: ${frame.seq}
      - report: channel.posted to channel.post
        per: ${[request.channel, frame.seq]}
        value: "${[request.from, has(request.key) ? request.key : null]}"

  channel.post.again:
    text: A post under a key that the member has used is answered with the first message, whatever its text.
    scenario:
      - do: channel_open
      - {send: channel.post, with: {channel: "${room}", from: ana, text: one, key: k}}
      - assert: reply.type == 'channel.posted' && reply.message.text == 'one'
      - {send: channel.post, conn: b, with: {channel: "${room}", from: ana, text: one, key: k}}
      - {send: channel.post, with: {channel: "${room}", from: bo, text: one, key: k}}
      - {send: channel.post, with: {channel: "${room}", from: ana, text: one, key: k1}}
      - {send: channel.post, with: {channel: "${room}", from: ana, text: two, key: k}}
      - assert: reply.type == 'channel.posted' && reply.message.text == 'one'

  channel.follow.no_gaps:
    text: A follower is sent each `seq` in turn, from the one past `after`.
    per: ${frame.channel}
    remember:
      reached:
        channel.following: ${request.after}
        channel.message: ${frame.seq}
    on: channel.message where reached != null
    assert: frame.seq <= reached + 1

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
      - send: channel.post
        with: {channel: "${room}", from: bo, text: " two\nlines, \e[1m😀 ", note: true, answers: nothing}
      - assert: reply.type == 'channel.posted'
      - expect: channel.message where frame.channel == room && frame.seq == 2
      - expect: channel.message where frame.channel == room && frame.seq == 2
        conn: b

  channel.follow.limit:
    text: A connection follows 16 channels at most. Following one of them again takes no place, and leaving one frees it.
    scenario:
      - &four {do: channel_follow_four, conn: b}
      - *four
      - *four
      - *four
      - {send: channel.follow, conn: b, with: {channel: "${room}", after: 0}}
      - assert: reply.type == 'channel.following'
      - let: {first: "${room}"}
      - do: channel_open
      - &one_more {send: channel.follow, conn: b, with: {channel: "${room}", after: 0}}
      - {do: channel_refused, with: {code: too_many_followed}}
      - {send: channel.unfollow, conn: b, with: {channel: "${first}"}}
      - *one_more
      - assert: reply.type == 'channel.following'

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
    text: Nothing of a channel comes before `channel.following`, or after `channel.unfollowed`.
    per: ${frame.channel}
    remember:
      followed: {initially: false, channel.following: true, channel.unfollowed: false}
    on: channel.message | channel.caught_up
    assert: followed

  channel.follow.goes_on:
    text: A follow outlasts an `attach`, and the end of the connection's other follows.
    scenario:
      - do: channel_open
      - do: channel_follow
      - let: {first: "${room}"}
      - do: channel_open
      - do: channel_follow
      - do: channel_follow
      - do: start_session
      - {send: channel.unfollow, with: {channel: "${first}"}}
      - {send: channel.post, with: {channel: "${first}", from: ana, text: one}}
      - do: channel_say
        with: {who: ana, words: two}
      - expect: channel.message where frame.channel == room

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
      - expect: channel.message where frame.channel == room && frame.seq == 12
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
      - do: channel_get
      - assert: reply.type == 'channel.info' && reply.head == 5

  channel.agent.owned:
    text: No client posts as a session's agent, and a session that does not exist cannot be a member.
    needs: spends
    scenario:
      - do: channel_with_agent
      - do: channel_try
        with: {who: bot, words: "${params.prompt}"}
      - do: channel_refused
        with: {code: session_owned}
      - do: channel_get
      - assert: reply.type == 'channel.info' && reply.head == 0
      - send: channel.open
        with: {members: [{name: bot, can: speak, session: "${tag}"}]}
      - do: channel_refused
        with: {code: unknown_session}
