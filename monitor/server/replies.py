"""How answers and refusals go out. A refusal is one plain sentence that the page shows as it is."""

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from monitor.errors import MonitorError


def reply(content: object) -> Response:
    """Answer in JSON. NaN goes out as null, which a trace draws as a gap."""
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return PlainTextResponse(f"{error.detail}.", error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problems = (
            f"{problem['loc'][-1]}: {problem['msg'].removeprefix('Value error, ')}"[:300]
            for problem in error.errors()[:5]
        )
        return PlainTextResponse(f"That is not valid. {'; '.join(problems)}.", 422)
    if isinstance(error, OSError):
        return PlainTextResponse(f"{error.filename or 'The disk'}: {error.strerror}.", 500)
    return PlainTextResponse(str(error), 400)


def explain_errors(app: FastAPI) -> None:
    for kind in (MonitorError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
