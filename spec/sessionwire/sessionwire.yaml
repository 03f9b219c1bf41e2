sessionwire: 1
name: sessionwire
version: 1.0.0
description: >-
  A protocol for talking to an AI agent over a socket. A session outlives its connections: any number of
  clients can join it, watch a turn stream in, steer or cancel it, drop off, and resume with nothing lost.
transport:
  kind: websocket
  path: /
  max_frame_bytes: 16777216
discovery: /.well-known/sessionwire

capabilities:
  core:
    required: true
    description: >-
      Live sessions over WebSocket, with uploads and images over HTTP. It is wire-compatible with version 1
      of the pim-agent protocol, and is all that an implementation must have.
  permissions:
    description: >-
      A tool waits for a person's answer. It shares the WebSocket of `core`, and a connection gets its events
      only after `watch_permissions`. A permission, its options and the two refusals have the names that
      cueloop gives them; the frames that carry them, the limits and the outcomes are our decision.
  review:
    description: >-
      Threads on an artifact, in which a reviewer comments by quote and an agent answers each comment in a turn
      of its own. It shares the WebSocket of `core` and needs no attach, and a connection hears of changes only
      after `thread.watch`. The `agent` commands, their state and their limits are those of cueloop's thread
      agent. The frames that carry them and the `thread` commands are our decision.
  journal:
    description: >-
      Everything that happened, as typed events with their causes: append, query, and follow. It shares the
      WebSocket of `core`, and needs no attach. The envelope, the 44 types and the filters have the names
      that pizza's event store gives them; the frames that carry them and the limits are our decision.
  platform:
    description: >-
      An HTTP API for agents among people and services: tokens with scopes, an event feed, webhooks, session
      receipts, orchestrators, runners, imports and settings. Its routes, shapes and errors are those of gild's
      API. The routes that make what those presume, such as a repository or a token, are our decision.
  rpc:
    description: >-
      Strict request and response, for programs: list, create and hold sessions, and prompt one for its result.
      The frames are those of an unreleased version 1 of the pi protocol, which no published pi client speaks.
      Carrying them on a WebSocket, one CBOR item to a binary message, is our decision.
    transport: {kind: websocket, path: /rpc, encoding: cbor, also: [unix], max_frame_bytes: 16777216}
  channel:
    description: >-
      A chat of fixed members, people and agents, with a log that only grows. It shares the WebSocket of `core`
      and needs no attach. Members, messages, their limits and the bridge's lines are those of mirab's local
      channel; the frames that carry them are our decision.
