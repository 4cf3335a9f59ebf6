"""The page's routes. All need a login, and none writes: a rerun goes through Airflow's own API."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from airflow.api_fastapi.core_api.security import get_user
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from airflow_bollhav.errors import BollhavError
from airflow_bollhav.plugin import details, overview

_STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}

app = FastAPI(dependencies=[Depends(get_user)], openapi_url=None)
app.include_router(overview.router, prefix="/api")
app.include_router(details.router, prefix="/api")


@app.get("/")
def page() -> FileResponse:
    return static("index.html")


@app.get("/static/{name}")
def static(name: str) -> FileResponse:
    if name not in _STATIC:
        raise HTTPException(404)
    return FileResponse(_STATIC[name])


@app.exception_handler(BollhavError)
def refuse(request: Request, error: BollhavError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)


@app.middleware("http")
async def add_headers(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await call_next(request)
    response.headers.update(_HEADERS)
    return response
