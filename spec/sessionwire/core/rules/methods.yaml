capability: core

rules:
  core.upload.untyped:
    text: A file that is uploaded with no type has the type `application/octet-stream`, and keeps every byte.
    scenario:
      - call: upload
        with: {session: "${tag}", body: {file: {name: data, type: "", size: 1000}}}
        gets: 200
        as: stored
      - assert: stored.body.mimeType == 'application/octet-stream' && !stored.body.isImage
      - {call: attachment, with: {session: "${tag}", id: "${stored.body.id}"}, gets: 200}
      - assert: reply.sha256 == stored.sent.file.sha256
