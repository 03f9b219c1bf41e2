# yaml-language-server: $schema=./sessionwire.schema.json
sessionwire: 1
name: chat
version: 0.1.0
description: Chat rooms. A client posts to a room, and joins one to read it.
transport:
  kind: websocket
  path: /ws

# Shapes: what each frame looks like.

types:
  Room:
    description: A room's name. A room exists as soon as someone names it.
    type: string
    minLength: 1
    examples: [lobby]

commands:                     # client to server
  post:
    description: Add a message to a room.
    fields:
      id: string
      room: Room
      text: {type: string, maxLength: 1000}
  join:
    description: Read a room's messages past `after`, and then each new one.
    fields:
      id: string
      room: Room
      after: {type: integer, minimum: 0}

events:                       # server to client
  ok:
    description: The command with this `id` is done.
    fields:
      id: string
  message:
    description: One message. `seq` numbers the messages of a room, from 1.
    fields:
      room: Room
      seq: {type: integer, minimum: 1}
      text: string

close_codes:
  4400:
    name: bad_frame
    description: The frame is not a valid command.

# Behaviour: when a frame may be sent, and when it must be.

patience: 5s                  # the deadline for whatever a rule demands

links:                        # the values that the suite gives these fields
  "*.room": [lobby, kitchen]

replies:
  ok: {to: any, by: ok, match: id}

connection:
  refusals:
    bad_frame: {when: malformed, gets: close 4400}

rules:
  post.delivered:
    text: Whoever has joined a room gets what another client posts there, unchanged.
    scenario:
      - let: {place: "room-${tag}", words: "hello ${awkward}"}
      - send: join
        with: {room: "${place}", after: 0}
      - send: post
        conn: b
        with: {room: "${place}", text: "${words}"}
      - expect: message where frame.room == place && frame.text == words
