capability: core

x-absent: &absent
  media: bytes
  description: The server has no such route.

contracts:
  sign_in:
    description: >-
      Trade the token, sent as `Authorization: Bearer`, for a cookie that stands in for it in a browser. The
      cookie is `HttpOnly` and `SameSite=Strict`, is `Secure` under TLS, expires, and is not the token. On a
      WebSocket or a request that changes anything, it counts only with the server's own `Origin`. A page of
      another origin that the server allows offers two WebSocket subprotocols instead: `sessionwire`, which
      the server picks, and `sessionwire.bearer.` followed by the token in base64url without padding. All
      this is our decision, and is optional. pim serves its web client on paths that it does not know, so
      take only 204 to mean that the route exists.
    http: POST /sign-in
    responses:
      200: *absent
      204:
        type: empty
        description: Signed in. `Set-Cookie` has the cookie, unless the server asks for no token.
      401: HttpError
      403: HttpError
      404: *absent
      405: *absent
      503: *absent

  sign_out:
    description: Have the browser drop the cookie that `sign_in` gave. This is optional in the same way.
    http: POST /sign-out
    responses:
      200: *absent
      204:
        type: empty
        description: Signed out. `Set-Cookie` ends the cookie, unless the server asks for no token.
      401: HttpError
      403: HttpError
      404: *absent
      405: *absent
      503: *absent
