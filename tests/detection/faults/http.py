"""Faults in uploads and the other HTTP routes."""

import json

from tests.detection.faults.table import planter

http = planter("HTTP")


@http("contracts.upload", http="upload")
def upload_answers_201(exchange):
    if exchange.status == 200:
        exchange.status = 201


@http("contracts.upload", http="upload")
def upload_error_is_plain_text(exchange):
    if exchange.status == 400:
        exchange.answer(400, "Bad Request", "text/plain")


@http("upload.limit", http="upload")
def oversized_upload_gets_400(exchange):
    if exchange.status == 413:
        exchange.status = 400


@http("upload.round_trip", http="attachment")
def download_gains_a_newline(exchange):
    if exchange.status == 200:
        exchange.body += b"\n"


@http("upload.round_trip", http="attachment")
def download_recoded_as_latin_1(exchange):
    exchange.body = exchange.body.decode("latin-1").encode()


@http("upload.attached_once", command="user_message")
def attachments_dropped(link, frame):
    frame.pop("attachments", None)


@http("contracts.attachment", http="attachment")
def download_has_no_cache_header(exchange):
    exchange.headers.pop("cache-control", None)


@http("attachment.unknown", http="attachment")
def missing_attachment_gets_the_web_page(exchange):
    if exchange.status == 404:
        exchange.answer(200, "<!doctype html>", "text/html")
        exchange.headers["cache-control"] = "no-cache"


@http("contracts.image", http="image")
def missing_image_gets_500(exchange):
    if exchange.status == 404:
        exchange.status = 500


@http("image.digest", http="image")
def image_truncated(exchange):
    exchange.body = exchange.body[:1024]


@http("contracts.health", http="health")
def health_lacks_the_version(exchange):
    exchange.answer(200, {"ok": True})


@http("contracts.discovery", http=".well-known")
def discovery_lacks_endpoints(exchange):
    document = json.loads(exchange.body)
    del document["endpoints"]
    exchange.answer(200, document)


@http("contracts.sign_in", http="sign-in")
def sign_in_answers_201(exchange):
    exchange.answer(201, {})


@http("contracts.sign_out", http="sign-out")
def sign_out_answers_202(exchange):
    exchange.answer(202, {})


@http("upload.described", http="upload")
def image_judged_by_its_name(exchange):
    if exchange.status == 200:
        with exchange.json() as upload:
            upload["isImage"] = upload["id"].endswith((".png", ".svg"))


@http("upload.steers", command="user_message")
def steer_loses_its_attachments(link, frame):
    if link.busy:
        frame.pop("attachments", None)


@http("upload.title", answer="list_sessions")
def file_names_give_no_title(link, frame):
    for row in frame.get("sessions", ()):
        if "notes" in row.get("title", ""):
            del row["title"]


@http("files.cached", http="attachment")
def download_may_not_be_cached(exchange):
    exchange.headers["cache-control"] = "no-store"
