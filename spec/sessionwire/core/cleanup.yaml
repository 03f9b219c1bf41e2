capability: core

cleanup:
  sessions:
    made: response to attach where frame.success && !has(request.sessionId)
  uploads:
    made: http upload 200
