"""Every route of the dashboard's pages, filled in for one run, so that a new route is tested unasked."""

from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver, reverse

PUBLIC = {"sign-in", "sign-in-link"}


def _patterns(resolver, outer=()):
    for each in resolver.url_patterns:
        arguments = (*outer, *each.pattern.converters)
        if not isinstance(each, URLResolver):
            yield each, arguments
        elif not each.namespace:  # The API has its own tests.
            yield from _patterns(each, arguments)


def routes(run):
    """The address of each route that needs a signed-in user, by name."""
    values = {
        "run_id": run.pk,
        "name": run.nodes.filter(progress="open", current__kind="lemma").earliest("pk").name,
        "attempt_id": run.attempts.earliest("pk").pk,
        "number": 1,
        "form": "lake",
        "user_id": User.objects.get_or_create(username="someone")[0].pk,
    }
    return {
        pattern.name: reverse(pattern.name, kwargs={name: values[name] for name in arguments})
        for pattern, arguments in _patterns(get_resolver())
        if pattern.name not in PUBLIC
    }


# Those that show the record. A viewer may read them all.
PAGES = [
    "home",
    "needs",
    "run",
    "graph-data",
    "summary",
    "panel",
    "nodes",
    "node",
    "reading",
    "review",
    "attempts",
    "attempt",
    "issues",
    "issue",
    "gaps",
    "pulls",
    "pull",
    "timeline",
    "charts",
    "chart-data",
    "certificate",
]
