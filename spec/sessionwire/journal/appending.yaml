capability: journal

rules:
  journal.append.typed:
    text: An event of a known type whose payload fits it is stored, with that payload.
    given:
      typed: JournalTypedEvent
    scenario:
      - send: journal.append
        with: {event: {type: "${typed.type}", payload: "${typed.payload}", actor_id: suite}}
      - assert: reply.type == 'journal.appended' && reply.events[0].type == typed.type
      - assert: reply.events[0].payload == typed.payload
