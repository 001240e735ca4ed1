from dashboard.rendering.pairing import Pairing


def ask_for(run, *statements):
    run.targets.all().delete()
    return [run.targets.create(statement=statement) for statement in statements]


def test_no_target_hides_behind_one_that_is_closer_to_every_theorem(run):
    first, second = list(run.versions.filter(until=None).exclude(name="")[:2])
    run.versions.update(kind="lemma")
    run.versions.filter(pk__in=[first.pk, second.pk]).update(kind="theorem")
    close, far = ask_for(run, first.text, "Unlike anything")
    pairing = Pairing(run)
    assert [pairing.likeliest_first(each.name) for each in (first, second)] == [[close, far], [far, close]]
    assert pairing.left_over == []


def test_the_review_names_what_was_asked_for_and_has_no_theorem_left(run, viewer):
    assert "fewer theorems" not in viewer.get(f"/runs/{run.pk}/review/").text
    ask_for(run, *run.versions.filter(until=None, kind="theorem").values_list("text", flat=True), "Goldbach")
    page = viewer.get(f"/runs/{run.pk}/review/")
    assert [each.statement for each in page.context["unpaired"]] == ["Goldbach"]
    assert "fewer theorems" in page.text
