"""Uploading files, and fetching them and the agent's pictures."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from sessionwire_protocol import HttpError, Upload
from sessionwire_server.access import ConnectionLimit
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.files import IMAGE_EXTENSIONS, MAX_UPLOAD_BYTES, FileStore
from sessionwire_server.surfaces.responses import json_response
from sessionwire_server.text import shorten

MAX_UPLOADS_AT_ONCE = 64

_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_WRAPPING_BYTES = 64 * 1024  # what multipart may add to a file
_MAX_BODY_BYTES = MAX_UPLOAD_BYTES + _WRAPPING_BYTES
_TOO_BIG = f"upload exceeds {MAX_UPLOAD_BYTES} bytes"
# pim sends these. They open nothing here, since a foreign origin is refused before it gets this far.
_CORS = {"access-control-allow-origin": "*", "access-control-allow-headers": "content-type", "vary": "origin"}
# Types that a browser cannot run. Anything else is a download.
_INERT_TYPES = {f".{extension}": media for media, extension in IMAGE_EXTENSIONS.items()} | {
    ".jpeg": "image/jpeg",
    ".txt": "text/plain",
}


class _Rejected(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.response = json_response(HttpError(error=reason), status, _CORS)


class FileRoutes:
    def __init__(self, files: FileStore) -> None:
        self._files = files
        self._uploads = ConnectionLimit(MAX_UPLOADS_AT_ONCE)

    def routes(self) -> list[Route]:
        return [
            Route("/upload", self._upload, methods=_METHODS),
            Route("/attachment/{path:path}", self._attachment, methods=_METHODS),
            Route("/image/{name:path}", self._image, methods=_METHODS),
        ]

    async def _upload(self, request: Request) -> Response:
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_CORS)
        if request.method != "POST":
            return PlainTextResponse("expected POST", 405, {**_CORS, "allow": "POST, OPTIONS"})
        try:
            with self._uploads.place() as admitted:
                if not admitted:
                    raise _Rejected(503, f"{self._uploads.most} uploads are under way; try again shortly")
                return json_response(await self._receive(request), headers=_CORS)
        except StoreError as error:
            return _Rejected(503, str(error)).response
        except Refusal as no_room:
            return _Rejected(413, str(no_room)).response
        except _Rejected as rejected:
            return rejected.response

    async def _receive(self, request: Request) -> Upload:
        session_id = request.query_params.get("session")
        if not session_id:
            raise _Rejected(400, "missing ?session")
        length = request.headers.get("content-length", "")
        stated = float(length) if length.isdecimal() else 0
        if stated > _MAX_BODY_BYTES:
            raise _Rejected(413, _TOO_BIG)
        self._files.room.check(max(0, int(stated) - _WRAPPING_BYTES))
        form = await _read_form(request)
        try:
            return await self._store(session_id, form.get("file"))
        finally:
            await form.close()

    async def _store(self, session_id: str, file: UploadFile | str | None) -> Upload:
        if not isinstance(file, UploadFile):
            raise _Rejected(400, "missing `file` field")
        if (file.size or 0) > MAX_UPLOAD_BYTES:
            raise _Rejected(413, _TOO_BIG)
        name, mime_type = file.filename or "", shorten(file.content_type or "application/octet-stream")
        try:
            saved = await asyncio.to_thread(self._files.upload, session_id, name, mime_type, file.file)
        except OSError as error:
            raise _Rejected(400, f"the file cannot be stored: {error.strerror}") from None
        return Upload(
            id=saved.id, path=saved.path, url=saved.url, mime_type=mime_type, is_image=saved.is_image
        )

    async def _attachment(self, request: Request) -> Response:
        session_id, _, name = request.path_params["path"].partition("/")
        if request.method == "OPTIONS":
            return Response(status_code=204, headers=_CORS)
        response = await _fetch(request, self._files.attachment, session_id, name)
        response.headers.update(_CORS)
        return response

    async def _image(self, request: Request) -> Response:
        return await _fetch(request, self._files.image, request.path_params["name"])


async def _read_form(request: Request) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise _Rejected(400, "expected multipart/form-data")
    try:
        return await MultiPartParser(request.headers, _limited(request), max_files=8, max_fields=8).parse()
    except (MultiPartException, ClientDisconnect):
        raise _Rejected(400, "expected multipart/form-data") from None
    except OSError as error:
        raise _Rejected(400, f"the file cannot be stored: {error.strerror}") from None


async def _limited(request: Request) -> AsyncGenerator[bytes, None]:
    """The body, which need not have stated its length."""
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > _MAX_BODY_BYTES:
            raise _Rejected(413, _TOO_BIG)
        yield chunk


async def _fetch(request: Request, find: Callable[..., Path | None], *names: str) -> Response:
    try:
        return _serve(request, await asyncio.to_thread(find, *names))
    except (StoreError, OSError):
        return _Rejected(503, "the file cannot be fetched from the store; try again shortly").response


def _serve(request: Request, path: Path | None) -> Response:
    if request.method not in ("GET", "HEAD"):
        return PlainTextResponse("expected GET", 405, {"allow": "GET, HEAD"})
    if path is None:
        return PlainTextResponse("not found", 404)
    audience = "private" if "authorization" in request.headers or "cookie" in request.headers else "public"
    headers = {
        "cache-control": f"{audience}, max-age=31536000, immutable",
        "content-security-policy": "default-src 'none'; sandbox",
        "cross-origin-resource-policy": "same-origin",
        "x-content-type-options": "nosniff",
    }
    if media_type := _INERT_TYPES.get(path.suffix.lower()):
        return FileResponse(path, headers=headers, media_type=media_type)
    return FileResponse(path, headers=headers, media_type="application/octet-stream", filename=path.name)
