capability: core

types:
  Upload:
    description: A stored file, ready to be sent with a message.
    fields:
      id:
        type: string
        description: What to put in a `user_message`'s `attachments`.
      path:
        type: string
        description: The file's absolute path on the server, which is how the agent finds it.
      url:
        type: string
        description: Where to fetch the file, relative to the server.
      mimeType:
        type: string
        description: The type that the client gave, or `application/octet-stream`.
      isImage:
        type: boolean
        description: True when the type is `image/*` and the file is at most 4 MiB.
    examples:
      - id: trace-1766651400000.txt
        path: /srv/uploads/019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6/trace-1766651400000.txt
        url: /attachment/019b54a0-7c1e-7d52-9f3a-5b8e2c41d7a6/trace-1766651400000.txt
        mimeType: text/plain
        isImage: false

  HttpError:
    description: Why a request was refused.
    fields:
      error:
        type: string
        description: The reason, for a person to read.
    examples:
      - {error: the request was refused}

  Health:
    description: A sign of life.
    fields:
      ok:
        type: boolean
        const: true
      protocolVersion: ProtocolVersion

  Discovery:
    description: What a server says about itself, for clients and for the conformance suite.
    fields:
      format:
        type: integer
        const: 1
        description: The version of this document's layout.
      capabilities:
        type: string[]
        description: The capabilities that are being served now.
      endpoints:
        type: map<string>
        description: The path at which each capability is served.
      freeTurns?:
        type: boolean
        description: True when a run costs nothing and changes nothing, so the suite may start runs unasked.
      loopbackWebhooks?:
        type: boolean
        description: True when webhooks may go to 127.0.0.1, so a suite on the same machine can receive them.
      parameters?:
        type: map<any>
        description: Values for this spec's parameters, such as a prompt that makes the agent use a tool.
    examples:
      - {format: 1, capabilities: [core], endpoints: {core: /}, freeTurns: false, parameters: {turn_timeout: 60}}

contracts:
  upload:
    description: >-
      Store one file, to be sent with a later message. The answer to a browser's `OPTIONS` preflight is
      204, and any other method gets 405.
    http: POST /upload
    params:
      session:
        type: string
        description: >-
          The session that the file is for. It need not exist yet. A server may bound the uploads that no
          message has used, and answer 413 when it has no room; that is our decision.
    body:
      media: multipart
      fields:
        file:
          type: bytes
          maxBytes: 26214400
          description: >-
            The file, of at most 25 MiB; a server may count the few bytes of the form around it too. The server
            makes its name safe to store.
    responses:
      200: Upload
      400: HttpError
      401: HttpError
      403: HttpError
      413: HttpError
      503:
        type: HttpError
        description: Too many uploads are under way, or the server cannot reach its store. This answer is our decision.

  attachment:
    description: >-
      Fetch an uploaded file, at the `url` that the upload, a message or a view gave. That a server with
      access control may answer 401 or 403, here and on every route but `health`, is our decision.
    http: GET /attachment/{session}/{id}
    params:
      session:
        type: string
        description: The session that the file was uploaded for.
      id:
        type: string
        description: The upload's `id`.
    responses:
      200:
        media: bytes
        description: The file, byte for byte.
        headers:
          cache-control:
            type: string
            description: The file never changes, so it may be cached for good.
      401: HttpError
      403: HttpError
      404:
        media: text
        description: There is no such file.
      503:
        type: HttpError
        description: The server cannot reach its store. This answer is our decision.

  image:
    description: Fetch the picture of an `image` block. `HEAD` works too, and any other method gets 405.
    http: GET /image/{name}
    params:
      name:
        type: string
        pattern: "^[0-9a-f]{64}\\.(png|jpg|gif|webp)$"
        description: The block's `sha256`, a dot, and the extension for its `mimeType` (`jpg` for JPEG).
    responses:
      200:
        media: bytes
        description: The picture, whose SHA-256 digest is the one in its name.
        headers:
          cache-control:
            type: string
            description: The picture never changes, so it may be cached for good.
      401: HttpError
      403: HttpError
      404:
        media: text
        description: There is no such picture, or the name is not of the form above.
      503:
        type: HttpError
        description: The server cannot reach its store. This answer is our decision.

  health:
    description: Ask whether the server is up, and which protocol version it speaks. It needs no credentials.
    http: GET /health
    responses:
      200: Health
      503:
        type: HttpError
        description: The server is shutting down. This answer is our decision.

  discovery:
    description: >-
      Ask what the server offers. This route is our decision, and is optional: a server without it has
      `core` alone. pim serves its web client on paths that it does not know, so it may answer 200 with
      HTML, or 503; take anything but this JSON document to mean that there is none.
    http: GET /.well-known/sessionwire
    responses:
      200: Discovery
      401: HttpError
      403: HttpError
      404:
        media: text
        description: The server has no such document.
      503:
        media: text
        description: The server has no such document, and no web client to show in its place.
