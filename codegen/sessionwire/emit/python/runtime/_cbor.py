"""Between JSON text, which the models read, and CBOR."""

import json

import cbor2


class Cbor:
    def encode(self, text: str) -> bytes:
        return cbor2.dumps(json.loads(text))

    def decode(self, frame: str | bytes) -> str:
        try:
            return json.dumps(cbor2.loads(frame.encode() if isinstance(frame, str) else frame))
        except (cbor2.CBORError, TypeError, ValueError) as error:
            raise ValueError(f"it is not JSON data in CBOR: {error}") from None
