"""Faults in the methods that a route takes, and in an upload with no type."""

from tests.detection.faults.table import planter

http = planter("HTTP")


@http("upload.untyped", http="upload")
def untyped_upload_is_called_text(exchange):
    if exchange.status == 200 and b"Content-Type" not in exchange.request_body:
        with exchange.json() as upload:
            upload["mimeType"] = "text/plain"


@http("upload.methods", http="upload")
def preflight_is_refused(exchange):
    if exchange.status == 204:
        exchange.answer(405, "expected POST", "text/plain")


@http("image.methods", http="image")
def picture_takes_any_method(exchange):
    if exchange.status == 405:
        exchange.answer(200, "", "image/png")
