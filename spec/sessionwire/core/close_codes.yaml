capability: core

close_codes:
  1001:
    name: going_away
    description: The server is shutting down. pim names no code for this; declaring it is our decision.
    retry: true
    anytime: true
  1009:
    name: too_big
    description: >-
      The client sent a frame over the size limit, and sending it again would end the same way. pim leaves
      this to its runtime; declaring it is our decision.
    retry: false
  1011:
    name: server_error
    description: >-
      The server cannot go on with this connection, because of a fault of its own or because its pings went
      unanswered. This code is our decision.
    retry: true
  1012:
    name: restarting
    description: >-
      The server is stopping and may be back shortly, as after a `reload`. Reconnect and attach with the
      last `seq` seen. This code is our decision.
    retry: true
    anytime: true
  4001:
    name: protocol_mismatch
    description: >-
      The client's `attach` named a protocol version that the server does not speak. A failed response
      comes first.
    retry: false
  4002:
    name: slow_reader
    description: >-
      The client fell too far behind in reading. Reconnect and attach with the last `seq` seen; no durable
      event is lost. This code is our decision: pim keeps the connection, skips live frames, and catches
      the client up with a `replay`, which is allowed too.
    retry: true
    anytime: true
  4029:
    name: too_fast
    description: >-
      The client sent commands faster than the server allows. Those that got no response were not carried
      out. Reconnect, attach with the last `seq` seen, and send them more slowly. This code is our decision.
    retry: true
    anytime: true
