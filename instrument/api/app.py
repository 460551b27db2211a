"""The bench listener's application: the routers and the screen, behind the guard."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from instrument.api import bench, display, exams, login, qc, service
from instrument.api.errors import ErrorBody, add_error_handlers
from instrument.api.guard import BenchGuard
from instrument.daemon.instrument import Instrument

_ROUTERS: tuple[APIRouter, ...] = (
    bench.router,
    exams.router,
    display.router,
    qc.router,
    login.router,
    service.router,
)


def bench_app(instrument: Instrument) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="Motiscope",
        version=version("motiscope"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        responses={"default": {"model": ErrorBody}},
    )
    app.state.instrument = instrument
    app.add_middleware(BenchGuard)
    add_error_handlers(app)
    for router in _ROUTERS:
        app.include_router(router, prefix="/api/v1")

    screen = StaticFiles(packages=[("instrument", "screen")])
    app.mount("/screen", screen)

    @app.get("/", include_in_schema=False)
    async def home(request: Request) -> Response:
        return await screen.get_response("index.html", request.scope)

    return app
