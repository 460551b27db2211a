"""The service engineer's routes. A router that is listed here needs a login for all of them."""

from fastapi import APIRouter, Depends

from instrument.api.parameters import logged_in_engineer
from instrument.api.service import calibrations, devices, records, references, sharing

router = APIRouter(prefix="/service", dependencies=[Depends(logged_in_engineer)])
for _subject in (references, calibrations, devices, records, sharing):
    router.include_router(_subject.router)
