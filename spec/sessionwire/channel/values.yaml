capability: channel

# A server without this capability answers with a failed `response`, and so may any to a malformed command.
replies:
  info:
    to: channel.open | channel.get
    by: channel.info | channel.error | response
    match: id
  posted:
    to: channel.post
    by: channel.posted | channel.error | response
    match: id
  following:
    to: channel.follow
    by: channel.following | channel.error | response
    match: id
  unfollowed:
    to: channel.unfollow
    by: channel.unfollowed | response
    match: id

logs:
  messages:
    description: A channel's messages. None is ever changed or removed.
    entries: channel.message
    position: seq
    stream: channel
    resume: channel.follow
    after: after
    opened: channel.following
    caught_up: channel.caught_up
    leave: channel.unfollowed
    durable: true

# A post to a channel with an agent in it may cost money, so only a scenario makes one.
remember:
  chat:
    channel.info to channel.open where !frame.members.exists(m, has(m.session)): ${frame.channel}
  chat_seq:
    channel.posted: ${frame.seq}
  chat_message:
    channel.posted: ${frame.message.id}

links:
  channel.open.org: [suite, suite.a-b_c]
  channel.open.members:
    - [{name: ana, can: speak, unverified: true}, {name: bo, can: speak}, {name: cy, can: listen}]
    - [{name: bo, can: speak}, {name: an, can: listen}, {name: ana, can: speak}, {name: Ana, can: listen}]
    - [{name: cy, can: speak}, {name: Zoë 李, can: speak, unverified: true}, {name: ana, can: speak}]
  channel.open.maxBytes: [67108864, 2000, 1]
  channel.get.channel: &chats ["${chat}", {one_of: "${seen.chat}"}]
  channel.post.channel: *chats
  channel.post.from: [ana, bo, ana, bo, cy, an, Ana, Zoë 李]
  channel.post.text: ["${awkward}${tag}", " ${tag}${awkward}\n", "", again]
  channel.post.answers: ["${chat_message}", "${tag}"]
  channel.post.key: [k, k1, K, "${tag}"]
  channel.post.reserved: []
  channel.follow.channel: *chats
  channel.follow.after: [0, 1, 2, {one_of: "${seen.chat_seq}"}]
  channel.unfollow.channel: *chats

# These act on the channel `room`.
routines:
  channel_open:
    - send: channel.open
    - assume: reply.type == 'channel.info'
    - let: {room: "${reply.channel}"}

  channel_try:
    - send: channel.post
      with: {channel: "${room}", from: "${who}", text: "${words}"}

  channel_say:
    - do: channel_try
    - assume: reply.type == 'channel.posted'

  channel_follow:
    - send: channel.follow
      with: {channel: "${room}", after: 0}
      as: following
    - assume: reply.type == 'channel.following'

  channel_refused:
    - assert: reply.type == 'channel.error' && reply.code == code

  channel_get:
    - send: channel.get
      with: {channel: "${room}"}

  channel_follow_four:
    - &another {do: channel_open}
    - &followed {do: channel_follow}
    - *another
    - *followed
    - *another
    - *followed
    - *another
    - *followed

  # Sets `largest` to 65,536 bytes in half as many characters.
  channel_largest:
    - let: {sixteen: éééééééééééééééé}
    - let: {row: "${sixteen.split('é').join(sixteen)}"}
    - let: {page: "${row.split('é').join(sixteen)}"}
    - let: {largest: "${page.split('é').join('éééééééé')}"}

  channel_with_agent:
    - do: start_session
    - send: channel.open
      with: {members: [{name: ana, can: speak}, {name: bot, can: speak, session: "${session}"}]}
    - assert: reply.type == 'channel.info'
    - let: {room: "${reply.channel}"}
