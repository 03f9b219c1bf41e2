capability: review

rules:
  review.anchor.resolves:
    text: >-
      A quote that a message or artifact holds is accepted wherever the anchor says that it is. One that has
      nothing to do with the text is refused with `anchor_unresolved`.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: Why?}
      - assert: reply.type == 'review.state'
      - do: try_comment
        with: {name: second, say: Why?, quote: "§§§§ §§§§ §§§§"}
      - {do: refused_with, with: {code: anchor_unresolved}}
      - do: try_annotation
        with: {name: third, kind: note, quote: after tax}
      - assert: reply.type == 'review.thread' && reply.thread.annotations.map(n, n.anchor.quote) == ['after tax']
      - do: try_annotation
        with: {name: fourth, kind: note, quote: "§§§§ §§§§ §§§§"}
      - {do: refused_with, with: {code: anchor_unresolved}}

  review.comment.needs_message:
    text: A comment on an unknown message is refused with `message_incomplete`.
    scenario:
      - do: open_thread
      - send: agent.comment
      - {do: refused_with, with: {code: message_incomplete}}

  review.comment.draft:
    text: A comment is stored unsent and starts nothing. Until it is sent it can be replaced, or removed with its replies.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: Why?}
      - do: comment_on_answer
        with: {name: first, say: "Why not? ${awkward}${tag}"}
      - assert: reply.type == 'review.state' && size(reply.state.comments) == 1
      - assert: "!reply.state.comments[0].sent && size(reply.state.submissions) == 1"
      - do: try_reply
        with: {name: second, root: first, message_id: "${answer.id}"}
      - &uncomment
        send: agent.uncomment
        with: {params: {id: "${thread}", commentId: first}}
      - assert: reply.type == 'review.state' && reply.state.comments == []
      - *uncomment
      - {do: refused_with, with: {code: not_found}}

  review.comment.kept:
    text: Every state shows each comment as it was last given, until it is removed.
    model:
      - set: review.state to agent.comment
        per: ${[request.params.id, request.params.comment.id]}
        value: >-
          ${[request.params.comment].map(c, [c.messageId, c.body,
          ['quote', 'prefix', 'suffix', 'blockIndex', 'start', 'end'].map(field, c.anchor[field])])}
      - remove: review.state to agent.uncomment
        per: ${[request.params.id, request.params.commentId]}
      # A reply goes when the comment that it answers does.
      - forget: agent.comment where has(frame.params.comment.replyTo)
        per: ${[frame.params.id, frame.params.comment.id]}
      - list: review.state
        each: ${frame.state.comments.filter(c, !has(c.replyTo))}
        per: ${[frame.state.threadId, item.id]}
        value: >-
          ${[item].map(c, [c.messageId, c.body,
          ['quote', 'prefix', 'suffix', 'blockIndex', 'start', 'end'].map(field, c.anchor[field])])}
        filter: key[0] == frame.state.threadId

  review.annotation.kept:
    text: Every read of a thread shows each annotation as it was last given, whatever has been revised since.
    model:
      - set: review.thread to thread.annotate
        per: ${[request.params.id, request.params.annotation.id]}
        value: >-
          ${[request.params.annotation].map(n, ['kind', 'body', 'replyTo', 'target'].map(field, field in n ? n[field] : null)
          + ['quote', 'prefix', 'suffix', 'blockIndex', 'start', 'end'].map(field, n.anchor[field]))}
      - list: review.thread
        each: ${frame.thread.annotations}
        per: ${[frame.thread.id, item.id]}
        value: >-
          ${[item].map(n, ['kind', 'body', 'replyTo', 'target'].map(field, field in n ? n[field] : null)
          + ['quote', 'prefix', 'suffix', 'blockIndex', 'start', 'end'].map(field, n.anchor[field]))}
        filter: key[0] == frame.thread.id
        complete: "!has(request.params.revision)"

  review.annotation.replies:
    text: >-
      A reply to an annotation needs no anchor that resolves. One to an unknown annotation is refused with
      `bad_reply`, and one that claims to be the agent's with `immutable`.
    scenario:
      - do: open_thread
      - do: try_annotation
        with: {name: first, kind: note, quote: after tax}
      - assume: reply.type == 'review.thread'
      - {send: thread.revise, with: {params: {id: "${thread}", content: "§§§§"}}}
      - do: try_annotation_reply
        with: {root: first, author: reviewer}
      - assert: reply.type == 'review.thread' && reply.thread.annotations.exists(n, n.id == 'second')
      - do: try_annotation_reply
        with: {root: unknown}
      - {do: refused_with, with: {code: bad_reply}}
      - do: try_annotation_reply
        with: {root: first, author: embedded-agent}
      - {do: refused_with, with: {code: immutable}}
      - do: read_thread

  review.comment.sent:
    text: >-
      A comment that is submitted carries its quote and message, and is marked sent. Changing or removing it,
      or giving its id to an annotation, is then refused with `immutable`.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: "${params.prompt}"}
      - assume: reply.type == 'review.state'
      - do: submit
        with: {say: ""}
      - assert: submitted.commentId == 'first' && submitted.messageId == answer.id && reply.state.comments[0].sent
      - assert: submitted.quote == reply.state.comments[0].anchor.quote
      - do: comment_on_answer
        with: {name: first, say: Changed.}
      - {do: refused_with, with: {code: immutable}}
      - send: agent.uncomment
        with: {params: {id: "${thread}", commentId: first}}
      - {do: refused_with, with: {code: immutable}}
      - do: try_annotation
        with: {name: first, kind: note, quote: after tax}
      - {do: refused_with, with: {code: immutable}}
      - do: settle

  review.comment.too_large:
    text: A comment of more than 32,768 bytes is refused with `comment_too_large`, though its body fits its shape.
    scenario:
      - do: get_answer
      - let: {ten: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - do: comment_on_answer
        with: {name: first, say: "${ten.map(i, ten.map(j, ten.map(k, '€€€€€€€€€€€').join('')).join('')).join('')}"}
      - {do: refused_with, with: {code: comment_too_large}}

  review.reply.same_message:
    text: A reply to an unknown comment, to itself, or to a comment on another message is refused with `bad_reply`.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: Why?}
      - assume: reply.type == 'review.state'
      - let: {quote: "${reply.state.comments[0].anchor.quote}"}
      - do: try_reply
        with: {name: second, root: unknown, message_id: "${answer.id}"}
      - {do: refused_with, with: {code: bad_reply}}
      - do: try_reply
        with: {name: first, root: first, message_id: "${answer.id}"}
      - {do: refused_with, with: {code: bad_reply}}
      - do: try_reply
        with: {name: second, root: first, message_id: "${submitted.id}", quote: "${submitted.prompt}"}
      - {do: refused_with, with: {code: bad_reply}}

  review.reply.carries_discussion:
    text: A reply is a submission of its own, whose `context` holds the comment that it answers.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: the-opening, say: "${params.prompt}"}
      - assume: reply.type == 'review.state'
      - do: try_reply
        with: {name: second, root: the-opening, message_id: "${answer.id}", quote: "${reply.state.comments[0].anchor.quote}"}
      - assert: reply.type == 'review.state' && reply.state.comments[1].replyTo == 'the-opening'
      - do: submit
        with: {say: ""}
      - assert: submitted.commentId == 'second' && submitted.context.contains('"the-opening"')
      - do: settle

  review.reply.by_agent:
    text: The agent's reply joins the discussion as a sent comment by `embedded-agent`, and is never submitted.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: "${params.reply_prompt}"}
      - assume: reply.type == 'review.state'
      - do: submit
        with: {say: ""}
      - do: settle
      - assume: reply.state.submissions.all(s, s.status == 'completed')
      - assert: >-
          reply.state.comments.exists(c, has(c.author) && c.author == 'embedded-agent' && c.sent
          && c.replyTo == 'first' && c.messageId == answer.id)
      - do: try_prompt
        with: {say: ""}
      - assert: reply.type == 'review.state' && size(reply.state.submissions) == 2
