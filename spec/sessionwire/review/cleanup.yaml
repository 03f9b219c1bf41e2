capability: review

cleanup:
  threads:
    made: review.thread to thread.create
    undo:
      send: thread.delete
      with: {params: {id: "${frame.thread.id}"}}
      done: reply.type == 'review.done'
      gone: reply.type == 'review.error' && reply.code == 'not_found'
  sessions of threads:
    made: review.thread to thread.create where !has(request.params.sessionId)
