capability: journal

replies:
  appended:
    to: journal.append | journal.append_batch
    by: journal.appended | journal.error
    match: id
  page:
    to: journal.get | journal.query | journal.latest | journal.causal_chain
    by: journal.page | journal.error
    match: id
  status:
    to: journal.head
    by: journal.status | journal.error
    match: id
  subscribed:
    to: journal.subscribe
    by: journal.subscribed | journal.error
    match: id
  unsubscribed:
    to: journal.unsubscribe
    by: journal.unsubscribed
    match: id
