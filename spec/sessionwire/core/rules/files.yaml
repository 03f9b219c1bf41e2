capability: core

rules:
  core.upload.round_trip:
    text: An uploaded file comes back byte for byte, whatever it was called and whatever is uploaded later.
    given:
      content: {type: string, minLength: 1}
      name: {enum: [notes.txt, "../../notes.txt", "résumé final.txt", "a%2Fb#1?.bin"]}
    scenario:
      - call: upload
        with:
          session: ${tag}
          body: {file: {name: "${name}", text: "\r\n${content}\r\n"}}
        gets: 200
        as: one
      - pause: 5ms
      - call: upload
        with:
          session: ${tag}
          body: {file: {name: "${name}", size: 70000}}
        gets: 200
        as: other
      - assert: one.body.id != other.body.id && !one.body.id.contains('/') && !one.body.path.contains('/../')
      - call: attachment
        with: {session: "${tag}", id: "${one.body.id}"}
      - assert: reply.status == 200 && reply.sha256 == one.sent.file.sha256
      - call: attachment
        with: {session: "${tag}", id: "${other.body.id}"}
      - assert: reply.status == 200 && reply.sha256 == other.sent.file.sha256

  core.upload.described:
    text: An upload has the type that the client gave, and is an image if that is `image/*` and it is at most 4 MiB.
    given:
      kind: {enum: [image/png, image/svg+xml, application/x-image, application/pdf]}
      bytes: {enum: [100, 4194304, 4194305]}
    scenario:
      - call: upload
        with:
          body: {file: {name: picture.png, type: "${kind}", size: "${bytes}"}}
        gets: 200
      - assert: reply.body.mimeType == kind && reply.body.isImage == (kind.startsWith('image/') && bytes <= 4194304)
      - assert: reply.body.url == '/attachment/' + tag + '/' + reply.body.id

  core.upload.limit:
    text: A file over 25 MiB is refused with 413, and one a little under is taken.
    scenario:
      - call: upload
        with:
          body: {file: {size: 26214401}}
      - assume: reply.status != 200  # That would break core.contracts.upload.
      - assert: reply.status == 413
      - call: upload
        with:
          body: {file: {size: 26210000}}
      - assert: reply.status in [200, 503]

  core.upload.attached_once:
    text: An upload is listed on the first message of its session that names it, and on no other.
    scenario:
      - do: start_session
      - do: start_session
        conn: b
      - do: upload_two
      - send: user_message
        conn: b
        with: {text: "${params.prompt} ${tag}-elsewhere", attachments: [{id: "${note.id}"}]}
      - assert: reply.success
      - await: message where frame.role == 'user'
        conn: b
        within: ${params.turn_timeout}
        unless: error
        as: elsewhere
      - assert: "!has(elsewhere.attachments) || elsewhere.attachments == []"
      - send: user_message
        with:
          text: ${params.prompt} ${tag}-first
          attachments: [{id: "no-such-upload-${tag}"}, {id: "${note.id}"}, {id: "${picture.id}"}, {id: "${note.id}"}]
      - assert: reply.success
      - do: expect_both
        with: {label: -first}
      - assert: listed.text == params.prompt.trim() + ' ' + tag + '-first'
      - send: user_message
        with: {text: "${params.prompt} ${tag}-again", attachments: [{id: "${note.id}"}]}
      - assert: reply.success
      - expect: message where frame.role == 'user' && frame.text.contains(tag + '-again')
        within: ${params.turn_timeout}
        unless: error
        as: again
      - assert: "!has(again.attachments) || again.attachments == []"
      - call: attachment
        with: {session: "${session}", id: "${note.id}"}
        gets: 200

  core.upload.steers:
    text: A message that steers a run keeps its uploads, even when it is merged with another.
    scenario:
      - do: start_session
      - do: upload_two
      - do: start_writing
      - send: user_message
        with: {text: "${params.prompt} ${tag}-1", attachments: [{id: "${note.id}"}]}
      - send: user_message
        with: {text: "${params.prompt} ${tag}-2", attachments: [{id: "${picture.id}"}]}
      - do: still_writing
      - do: expect_both
        with: {label: "-2"}

  core.upload.title:
    text: A session whose first message has files and no text takes its title from their names.
    scenario:
      - do: start_session
      - do: upload_two
      - send: user_message
        with: {text: "", attachments: [{id: "${note.id}"}]}
      - assert: reply.success
      - await: message where frame.role == 'assistant'
        within: ${params.turn_timeout}
        unless: error
      - do: look_up_a
      - assert: row.all(s, has(s.title) && s.title.contains('notes'))

  core.attachment.unknown:
    text: An attachment is not found unless it was uploaded, for that session.
    scenario:
      - call: upload
        with:
          body: {file: {name: notes.txt, text: There is nothing to do here.}}
        assuming: 200
      - call: attachment
        with: {session: "${tag}x", id: "${reply.body.id}"}
        gets: 404
      - call: attachment
        with: {session: "${tag}", id: never-uploaded.txt}
        gets: 404

  core.files.cached:
    text: A file or a picture may be cached.
    on: http attachment | image 200
    assert: reply.headers['cache-control'].matches('max-age=[1-9]|immutable')

  core.image.digest:
    text: The picture of an `image` block is served under its SHA-256 digest, and under no other name.
    scenario:
      - do: start_session
      - do: whole_run
        with: {say: "${params.image_prompt}"}
      - await: tool_result where frame.view.body.exists(block, block.kind == 'image')
        since: prompt
        as: shown
      - let: {picture: "${shown.view.body.filter(block, block.kind == 'image')[0]}"}
      - let: {ending: "${picture.mimeType == 'image/jpeg' ? 'jpg' : picture.mimeType.split('/')[1]}"}
      - call: image
        with: {name: "${picture.sha256}.${ending}"}
      - assert: reply.status == 200 && reply.sha256 == picture.sha256 && reply.size == picture.bytes
      - call: image
        with: {name: "${picture.sha256}.${ending == 'gif' ? 'png' : 'gif'}"}
        gets: 404
      - call: image
        with: {name: "${picture.sha256.substring(0, 60)}${sha256(tag).substring(0, 4)}.${ending}"}
      - assert: reply.status == 404 || picture.sha256.endsWith(sha256(tag).substring(0, 4))

routines:
  upload_two:
    - call: upload
      with:
        session: ${session}
        body: {file: {name: drafts/notes.txt, text: There is nothing to do here.}}
      assuming: 200
    - let: {note: "${reply.body}"}
    - call: upload
      with:
        session: ${session}
        body: {file: {name: dot.svg, type: image/svg+xml, text: '<svg xmlns="http://www.w3.org/2000/svg"/>'}}
      assuming: 200
    - let: {picture: "${reply.body}"}

  expect_both:
    - expect: message where frame.role == 'user' && frame.text.contains(tag + label)
      within: ${params.turn_timeout}
      unless: error
      as: listed
    - assert: >-
        has(listed.attachments)
        && listed.attachments.map(f, [f.url, f.isImage]) == [note, picture].map(f, [f.url, f.isImage])
    - assert: listed.attachments.all(f, !f.name.contains('/'))
