"""Every failure becomes a sentence: as JSON for REST, an alert for htmx, a page otherwise."""

import logging

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from taskmine.errors import TaskmineError
from taskmine.store.outages import outage
from taskmine.web.forms import describe
from taskmine.web.templating import render

HANDLED = (
    TaskmineError,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
    SQLAlchemyError,
    OSError,
    Exception,
)

_HTTP_MESSAGES = {
    404: "There is nothing at this address.",
    413: "The request is larger than this address accepts. The limits are in docs/limits.md.",
}

logger = logging.getLogger(__name__)


def reply_to(request: Request, error: Exception) -> Response:
    status, message = _explain(error)
    message = message.encode(errors="replace").decode()
    response: Response
    if request.scope["path"].startswith("/api/"):
        response = JSONResponse({"error": {"status": status, "message": message}}, status)
    elif "HX-Request" in request.headers:
        # Into the alert, not the form's target, so that nothing typed is lost.
        response = render(request, "errors/alert.html", status=status, message=message)
        response.headers.update({"HX-Retarget": "#alert", "HX-Reswap": "innerHTML", "HX-Reselect": ".alert"})
    else:
        template = "errors/sign_in.html" if status == 401 else "errors/error.html"
        response = render(request, template, status=status, code=status, message=message)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response.headers["Retry-After"] = "5"
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _explain(error: Exception) -> tuple[int, str]:
    if trouble := outage(error):
        logger.warning("A request failed: %s", getattr(error, "orig", error))
        return 503, trouble
    match error:
        case TaskmineError():
            return error.status, str(error)
        case RequestValidationError():
            return 422, describe(error.errors())
        case HTTPException():
            return error.status_code, _HTTP_MESSAGES.get(error.status_code, error.detail)
        case ClientDisconnect():
            return 400, "The request broke off before its end."
        case IntegrityError() | StaleDataError() | ObjectDeletedError():
            return 409, "Somebody changed or deleted this at the same moment. Nothing was stored; try again."
    logger.error("A request failed", exc_info=error)
    return 500, "Something unexpected went wrong. The server's log has the details."
