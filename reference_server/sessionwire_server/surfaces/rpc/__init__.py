"""The `rpc` capability: strict request and response in CBOR, on a WebSocket and on a unix socket."""
