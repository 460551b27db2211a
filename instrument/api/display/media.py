"""Routes that answer with something other than JSON."""

from typing import Any

from fastapi import Response

JPEG = "image/jpeg"


def answers_with(media_type: str) -> dict[str, Any]:
    """A route's keywords, so that the OpenAPI description says so."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}
