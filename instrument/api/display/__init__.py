"""What the screen shows besides figures: events, pictures, reports and exports."""

from fastapi import APIRouter

router = APIRouter()
