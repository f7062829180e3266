"""The routes."""

from collections import OrderedDict
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from starlette.types import ASGIApp

import likewise
from likewise.studio.guard import Guard
from likewise.studio.library import Library, for_screen
from likewise.studio.request import RenderRequest
from likewise.studio.session import Session
from likewise.studio.stream import frames

_MOST_SESSIONS = 4  # a tab that loses its session only loses time
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE = {path.name: path for path in Path(__file__).with_name("page").iterdir()}


def make_app(library: Library, port: int, token: str) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    sessions: OrderedDict[str, Session] = OrderedDict()
    root = f"/{token}"

    @app.exception_handler(likewise.LikewiseError)
    def refuse(_request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.post(root + "/files")
    async def upload(
        request: Request, name: Annotated[str, Query(max_length=255)]
    ) -> dict[str, Any]:
        # The name is only ever shown: the bytes go under one of our own.
        path, name = library.new_path(), PureWindowsPath(name).name or "picture"
        try:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            return {"id": await run_in_threadpool(library.add_image, name, path), "name": name}
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    @app.get(root + "/files/{key}/preview")
    def preview(key: str) -> Response:
        entry = library[key]
        if entry.small is None:
            raise HTTPException(404)
        size = {"X-Size": "{}x{}".format(*entry.size)}
        return Response(for_screen(entry.small), media_type="image/png", headers=size)

    @app.get(root + "/files/{key}")
    def download(key: str) -> Response:
        entry = library[key]
        return FileResponse(entry.path, filename=entry.name, media_type="application/octet-stream")

    @app.post(root + "/render")
    async def render(request: RenderRequest) -> Response:
        sessions[request.tab] = session = sessions.pop(request.tab, None) or Session()
        if len(sessions) > _MOST_SESSIONS:
            sessions.popitem(last=False)
        return StreamingResponse(
            frames(request, session, library, False), media_type="application/octet-stream"
        )

    @app.post(root + "/export")
    async def export(request: RenderRequest) -> Response:
        return StreamingResponse(
            frames(request, Session(), library, True), media_type="application/octet-stream"
        )

    @app.get(root + "/")
    @app.get(root + "/{name}")
    def page(name: str = "index.html") -> Response:
        if name not in _PAGE:
            raise HTTPException(404)
        return FileResponse(_PAGE[name], media_type=_TYPES[_PAGE[name].suffix])

    return Guard(app, port, token)
