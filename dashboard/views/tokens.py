"""A person's own tokens for the HTTP API, and the API's reference page."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from dashboard.access import Request
from dashboard.forms.base import refusal_on
from dashboard.middleware import POLICY
from marathon import personal_tokens
from marathon.outside.tokens import NAME_LENGTH


class TokenForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, label="What it is for")
    rights = forms.ChoiceField(label="It may", choices={"read": "Only read", "all": "Do all that I may"})


@never_cache
def page(request: Request) -> HttpResponse:
    if (number := request.POST.get("revoke", "")[:18]).isdecimal():
        personal_tokens.revoke(request.user, int(number))
        return redirect("api-tokens")
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        name, rights = form.cleaned_data["name"], form.cleaned_data["rights"]
        with refusal_on(form, "name"):
            secret = personal_tokens.make(request.user, name, read_only=rights == "read")
            form = TokenForm()
    tokens = request.user.tokens.filter(revoked=None).order_by("-pk")
    return render(request, "settings/tokens.html", {"form": form, "secret": secret, "tokens": tokens})


def reference(request: Request) -> HttpResponse:
    response = render(request, "api.html")
    # Swagger UI's style sheet holds its icons.
    response.headers["Content-Security-Policy"] = POLICY.replace("img-src 'self'", "img-src 'self' data:")
    return response
