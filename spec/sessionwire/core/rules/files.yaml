capability: core

rules:
  core.upload.round_trip:
    text: An uploaded file comes back byte for byte, whatever it was called.
    given:
      content: {type: string, minLength: 1}
      name: {enum: [notes.txt, "../../notes.txt", "résumé final.txt", "a%2Fb.bin"]}
    scenario:
      - call: upload
        with:
          session: ${tag}
          body: {file: {name: "${name}", text: "${content}"}}
      - assert: reply.status == 200
      - let: {sent: "${reply.sent.file}"}
      - call: attachment
        with: {session: "${tag}", id: "${reply.body.id}"}
      - assert: reply.status == 200 && reply.sha256 == sent.sha256

  core.upload.limit:
    text: A file over 25 MiB is refused with 413.
    scenario:
      - call: upload
        with:
          body: {file: {size: 26214401}}
      - assume: reply.status != 200  # That would break core.contracts.upload.
      - assert: reply.status == 413

  core.upload.attached_once:
    text: An upload is listed on the first message that names it, and on no later one.
    scenario:
      - do: start_session
      - call: upload
        with:
          session: ${session}
          body: {file: {name: notes.txt, text: There is nothing to do here.}}
      - assume: reply.status == 200
      - let: {file: "${reply.body}"}
      - send: user_message
        with: {text: "${params.prompt} ${tag}-first", attachments: [{id: "${file.id}"}]}
      - await: message where frame.role == 'user' && frame.text.contains(tag + '-first')
        within: ${params.turn_timeout}
        unless: error
        as: first
      - assert: has(first.attachments) && first.attachments.map(f, f.url) == [file.url]
      - send: user_message
        with: {text: "${params.prompt} ${tag}-again", attachments: [{id: "${file.id}"}]}
      - await: message where frame.role == 'user' && frame.text.contains(tag + '-again')
        within: ${params.turn_timeout}
        unless: error
        as: again
      - assert: "!has(again.attachments) || again.attachments == []"

  core.attachment.unknown:
    text: An attachment that was never uploaded is not found.
    scenario:
      - call: attachment
        with: {session: "${tag}", id: never-uploaded.txt}
      - assert: reply.status == 404

  core.image.digest:
    text: The picture of an `image` block is served under its SHA-256 digest.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.image_prompt}"}
      - await: tool_result where frame.view.body.exists(block, block.kind == 'image')
        since: prompt
        as: shown
      - let: {picture: "${shown.view.body.filter(block, block.kind == 'image')[0]}"}
      - call: image
        with:
          name: "${picture.sha256}.${picture.mimeType == 'image/jpeg' ? 'jpg' : picture.mimeType.split('/')[1]}"
      - assert: reply.status == 200 && reply.sha256 == picture.sha256 && reply.size == picture.bytes
