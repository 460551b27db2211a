"""The bench listener's application: the routers and the screen, behind the guard."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from instrument.api import bench, display, exams, login, qc, service
from instrument.api.guard import BenchGuard
from instrument.api.reference import described_app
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
    app = described_app("Motiscope")
    app.state.instrument = instrument
    app.add_middleware(BenchGuard)
    for router in _ROUTERS:
        app.include_router(router, prefix="/api/v1")

    screen = StaticFiles(packages=[("instrument", "screen")])
    app.mount("/screen", screen)

    @app.get("/", include_in_schema=False)
    async def home(request: Request) -> Response:
        return await screen.get_response("index.html", request.scope)

    return app
