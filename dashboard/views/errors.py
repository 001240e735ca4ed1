"""The page for a request that failed."""

import sys

from django.http import HttpRequest, HttpResponse, HttpResponseServerError
from django.template.loader import render_to_string

from marathon.services import storage


def server_error(request: HttpRequest) -> HttpResponse:
    """Drawn without the request, since the database may be what failed."""
    return HttpResponseServerError(
        render_to_string("500.html", {"disk_is_full": storage.is_full(sys.exception())})
    )
