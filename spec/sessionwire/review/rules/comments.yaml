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
    text: A comment is stored unsent and starts nothing. Until it is sent, it can be replaced or removed.
    scenario:
      - do: get_answer
      - do: comment_on_answer
        with: {name: first, say: Why?}
      - let: {words: "Why not? ${awkward}${tag}"}
      - do: comment_on_answer
        with: {name: first, say: "${words}"}
      - assert: reply.type == 'review.state' && reply.state.comments.map(c, c.body) == [words]
      - assert: "!reply.state.comments[0].sent && size(reply.state.submissions) == 1"
      - send: agent.uncomment
        with: {params: {id: "${thread}", commentId: first}}
      - assert: reply.type == 'review.state' && reply.state.comments == []

  review.comment.sent:
    text: >-
      A comment that is submitted carries its quote and message, and is marked sent. Changing or removing it
      is then refused with `immutable`.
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
