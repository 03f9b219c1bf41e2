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

  core.upload.methods:
    text: On the path of `upload`, `OPTIONS` gets 204 and `GET` gets 405.
    scenario:
      - {call: upload, with: {session: "${tag}"}, assuming: 200}
      - {call: upload, method: OPTIONS, gets: 204}
      - {call: upload, method: GET, gets: 405}

  core.image.methods:
    text: On the path of a picture, `HEAD` gets 200 and `POST` gets 405.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.image_prompt}"}
      - await: tool_result where frame.view.body.exists(block, block.kind == 'image')
        since: prompt
        as: shown
      - let: {picture: "${shown.view.body.filter(block, block.kind == 'image')[0]}"}
      - let: {ending: "${picture.mimeType == 'image/jpeg' ? 'jpg' : picture.mimeType.split('/')[1]}"}
      - {call: image, with: {name: "${picture.sha256}.${ending}"}, assuming: 200}
      - {call: image, method: HEAD, with: {name: "${picture.sha256}.${ending}"}, gets: 200}
      - {call: image, method: POST, with: {name: "${picture.sha256}.${ending}"}, gets: 405}
