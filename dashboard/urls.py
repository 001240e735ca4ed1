from django.contrib.auth.views import LogoutView
from django.urls import include, path, register_converter
from django.urls.converters import StringConverter

from dashboard.api.urls import urls as api_urls
from dashboard.views import (
    accounts,
    attempts,
    certificate,
    charts,
    editor,
    environments,
    exports,
    graph,
    home,
    issues,
    mending,
    new_run,
    nodes,
    outside,
    prices,
    pulls,
    review,
    steering,
    timeline,
    tokens,
    users,
)


class LeanName(StringConverter):
    regex = r"[^\x00]+"  # Between « and », a name may hold even a slash.


register_converter(LeanName, "lean")

run_patterns = [
    path("", graph.page, name="run"),
    path("graph.json", graph.data, name="graph-data"),
    path("summary/", graph.summary, name="summary"),
    path("panel/", nodes.panel, name="panel"),
    path("nodes/", nodes.table, name="nodes"),
    path("nodes/<lean:name>", nodes.page, name="node"),
    path("prove/<lean:name>", editor.prove, name="prove"),
    path("edit/<lean:name>", editor.edit, name="edit"),
    path("cite/<lean:name>", steering.cite, name="cite"),
    path("reading/", nodes.reading, name="reading"),
    path("review/", review.page, name="review"),
    path("attempts/", attempts.index, name="attempts"),
    path("attempts/<int:attempt_id>/", attempts.page, name="attempt"),
    path("attempts/<int:attempt_id>/stop/", steering.stop, name="stop"),
    path("issues/", issues.index, name="issues"),
    path("issues/new/", issues.new, name="new-issue"),
    path("issues/<int:number>/", issues.page, name="issue"),
    path("gaps/", issues.gaps, name="gaps"),
    path("pulls/", pulls.index, name="pulls"),
    path("pulls/<int:number>/", pulls.page, name="pull"),
    path("timeline/", timeline.page, name="timeline"),
    path("charts/", charts.page, name="charts"),
    path("charts.json", charts.data, name="chart-data"),
    path("certificate/", certificate.page, name="certificate"),
    path("certificate.json", certificate.document, name="certificate-json"),
    path("download/", exports.download, name="download"),
    path("export/<slug:form>", exports.download, name="export"),
    path("mend/", mending.page, name="mend"),
    path("settings/", steering.configure, name="configure"),
    path("agents/", outside.page, name="outside-agents"),
    path("steer/", steering.control, name="control"),
    path("steer/<lean:name>", steering.steer_node, name="steer-node"),
    path("hint/", steering.hint, name="hint"),
]

urlpatterns = [
    path("", home.page, name="home"),
    path("needs.json", home.needs, name="needs"),
    path("example/", home.example, name="example"),
    path("runs/new/", new_run.page, name="new-run"),
    path("runs/<int:run_id>/", include(run_patterns)),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("api/", tokens.reference, name="api-reference"),
    path("api/v1/", api_urls),
    path("settings/tokens/", tokens.page, name="api-tokens"),
    path("settings/prices/", prices.page, name="prices"),
    path("settings/environments/", environments.page, name="environments"),
    path("settings/users/", users.page, name="users"),
    path("settings/users/<int:user_id>/", users.change, name="change-user"),
]

handler500 = "dashboard.views.errors.server_error"
