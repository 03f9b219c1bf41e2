"""Faults in the methods that a route takes, and in an upload with no type."""

from tests.detection.faults.table import planter

http = planter("HTTP")


@http("upload.untyped", http="upload")
def untyped_upload_is_called_text(exchange):
    if exchange.status == 200 and b"Content-Type" not in exchange.request_body:
        with exchange.json() as upload:
            upload["mimeType"] = "text/plain"
