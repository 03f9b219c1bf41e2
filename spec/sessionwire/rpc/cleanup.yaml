capability: rpc

cleanup:
  rpc sessions:
    made: response to request where frame.ok && request.call.method == 'create'
