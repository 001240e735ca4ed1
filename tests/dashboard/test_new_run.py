from django.core.files.uploadedfile import SimpleUploadedFile

from agents.prices import DEFAULT_MODEL
from dashboard.forms.new_run import NewRunForm
from marathon.models import Run

CHOICES = {"model": DEFAULT_MODEL, "budget": "5", "workers": "2", "policy": "eager"}


def test_a_run_starts_from_typed_targets_and_an_uploaded_source(operator):
    source = SimpleUploadedFile("proof.txt", "\ufeffPar récurrence.\r\nDone.".encode())
    answer = operator.post("/runs/new/", CHOICES | {"targets": "$1 < 2$", "source_file": source})
    run = Run.objects.get()
    assert answer.url == f"/runs/{run.pk}/"
    assert (run.author, run.budget, run.workers, run.targets.get().statement) == ("operator", 5, 2, "$1 < 2$")
    assert run.source.files[0]["text"] == "Par récurrence.\nDone."


def test_a_refused_form_keeps_what_was_typed_and_uploaded(operator):
    blueprint = SimpleUploadedFile("Blueprint.lean", b"def lonely := 1")
    typed = {"targets": "My theorem", "refiner-instructions": "Mind the gaps", "blueprint_file": blueprint}
    page = operator.post("/runs/new/", CHOICES | typed).text
    for text in ("The blueprint has no target", "My theorem", "Mind the gaps", "def lonely := 1"):
        assert text in page
    assert not Run.objects.exists()


def test_a_file_that_cannot_be_decoded_is_named(operator):
    targets = SimpleUploadedFile("théorème.txt", b"\xff\xfe\xfd")
    assert "théorème.txt" in operator.post("/runs/new/", CHOICES | {"targets_file": targets}).text


def test_a_run_needs_a_target(operator):
    assert "at least one target" in operator.post("/runs/new/", CHOICES).text


def test_the_empty_home_page_starts_the_example(operator):
    assert "Run the example" in operator.get("/").text
    assert operator.post("/example/").url == f"/runs/{Run.objects.get().pk}/"


def test_a_role_whose_settings_were_left_alone_comes_back_folded(operator):
    fields = NewRunForm(None, None, initial={"budget": 5, "roles": {}}, parent=None).roles
    untouched = {each.html_name: each.value() or "" for role in fields for each in role}
    page = operator.post("/runs/new/", CHOICES | untouched | {"worker-turns": 7})
    assert [role.role for role in page.context["form"].roles if role.is_customised] == ["worker"]


def test_a_run_that_builds_on_another_is_offered_its_settings(operator, run):
    Run.objects.update(workers=3, roles={"worker": {"model": "", "staff": "outside"}})
    form = operator.get(f"/runs/new/?parent={run.pk}").context["form"]
    staff = {role.role: role["staff"].value() for role in form.roles}
    assert (form["workers"].value(), staff["worker"], staff["refiner"]) == (3, "outside", "built-in")
