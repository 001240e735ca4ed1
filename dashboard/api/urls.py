"""The API as a whole: its routes, its errors and its OpenAPI document."""

import logging
from functools import cache, wraps
from typing import Any

import msgspec
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import HttpError, Throttled, ValidationError
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from ci.errors import InputError, SetupError
from dashboard.access import View
from dashboard.api import attempts, exports, issues, nodes, pulls, review, runs, server
from dashboard.api.access import Session, Token
from dashboard.api.shapes import Problem
from marathon.services import storage

log = logging.getLogger(__name__)

_ERRORS = {
    400: "Refused, or the body is not JSON",
    401: "No valid token",
    403: "Not allowed",
    404: "Not found",
    413: "The body is too large",
    422: "A field is missing or has the wrong form",
    429: "Too many requests",
    503: "The server lacks something",
}


class _Json(Parser, BaseRenderer):
    media_type = "application/json"

    def parse_body(self, request: HttpRequest) -> Any:
        return msgspec.json.decode(request.body.decode("utf-8-sig"))

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return msgspec.json.encode(data)


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


api = _Api(
    title="Marathon",
    version="1",
    description="Start, read and steer runs. Viewers read; operators steer, approve and spend.",
    urls_namespace="api",
    auth=[Token(), Session()],
    parser=_Json(),
    renderer=_Json(),
    openapi_url=None,
)
for part in (runs, review, nodes, issues, pulls, attempts, exports, server):
    api.add_router("", part.router)


@api.exception_handler(Exception)
def _refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    """Each refusal is a sentence in `detail`."""
    match error:
        case HttpError(__cause__=RequestDataTooBig()) | RequestDataTooBig():
            status, detail = 413, f"A request holds at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB."
        case HttpError(__cause__=ValueError() | msgspec.DecodeError() as cause):
            status, detail = 400, f"The body is not JSON in UTF-8: {cause}"
        case HttpError():
            status, detail = error.status_code, error.message
        case ValidationError():
            status, detail = 422, " ".join(map(_sentence, error.errors[:20]))
        case InputError() | SetupError() | PermissionDenied():
            status = 400 if isinstance(error, InputError) else 503 if isinstance(error, SetupError) else 403
            detail = str(error)
        case OperationalError():
            log.error("Postgres failed", exc_info=error)
            status, detail = 503, storage.explain(error)
        case _:
            raise error
    response = api.create_response(request, {"detail": detail}, status=status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, Throttled):
        response.headers["Retry-After"] = str(error.wait)
    return response


for kind in (HttpError, ValidationError):
    api.exception_handler(kind)(_refuse)


def _sentence(error: dict[str, Any]) -> str:
    place = error["loc"][2:] if error["loc"][:2] == ("body", "body") else error["loc"][1:]
    return f"{'.'.join(map(str, place)) or 'The body'}: {error['msg'].rstrip('.')}."


@cache
def _document() -> bytes:
    document = dict(api.get_openapi_schema())
    document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    errors = {str(status): {"description": text, "content": content} for status, text in _ERRORS.items()}
    document["components"]["responses"] = errors
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {
                status: {"$ref": f"#/components/responses/{status}"} for status in errors
            }
    return msgspec.json.encode(document)


@api.get("/openapi.json", include_in_schema=False)
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@csrf_exempt
def _unknown(request: HttpRequest) -> HttpResponse:
    return _refuse(request, HttpError(404, "There is no such address. The page /api/ lists them."))


def _served(view: View) -> View:
    @login_not_required  # The API tells a stranger so itself, where a page would send them to sign in.
    @wraps(view)
    def serve(request: HttpRequest, **arguments: Any) -> HttpResponse:
        response = view(request, **arguments)
        if response.status_code == 405:
            response.content = msgspec.json.encode({"detail": f"This address takes {response['Allow']}."})
            response.headers["Content-Type"] = "application/json"
        return response

    return serve


_routes, _app, _namespace = api.urls
_patterns = [each for each in _routes if isinstance(each, URLPattern) and each.name != "api-root"]
_patterns.append(re_path("", _unknown))
_patterns.append(re_path("^$", _unknown, name="api-root"))  # ninja finds its own prefix by this name
for pattern in _patterns:
    pattern.callback = _served(pattern.callback)
urls = (_patterns, _app, _namespace)
