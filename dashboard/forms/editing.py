"""A person's own changes to a blueprint."""

from django import forms

from ci.changes import Edits, Proof, Put
from ci.errors import InputError
from ci.gate import MAX_ITEM_LENGTH, TOO_LONG
from ci.item import Item
from dashboard.forms.base import Text


def _fits_a_node(lean: str) -> None:
    """The gate would say so too, but its report would list every line."""
    if len(lean) > MAX_ITEM_LENGTH:
        raise forms.ValidationError(TOO_LONG)


class ProofForm(forms.Form):
    tactics = Text(rows=10, code=True, strip=False, label="Proof, after “by”", validators=[_fits_a_node])
    lemmas = Text(code=True, required=False, label="New lemmas, as whole nodes, to go just above")
    proof = Text(required=False, label="The proof in prose", help_text="Its citations are mended to match.")

    def change(self, item: Item) -> Proof:
        data = self.cleaned_data
        lemmas = (data["lemmas"],) if data["lemmas"] else ()
        return Proof(item.name, data["tactics"], lemmas, proof=data["proof"] or None, mend_citations=True)


class NodeForm(forms.Form):
    code = Text(rows=10, code=True, label="Lean", validators=[_fits_a_node])
    title = forms.CharField()
    statement = Text(label="The statement in prose")
    proof = Text(required=False, label="The proof in prose")
    version = forms.IntegerField(widget=forms.HiddenInput)

    def change(self, item: Item) -> Edits:
        data = self.cleaned_data
        edited = Item(item.text.removesuffix(item.code) + data["code"])
        prose = {name: data[name] for name in ("title", "statement", "proof")}
        if edited.name and (edited.name, edited.kind) != (item.name, item.kind):
            raise InputError(f"Keep it a {item.kind} named {item.name}: its label and its users rely on it.")
        edited = edited.with_prose(**prose)
        if edited.text == item.text:
            raise InputError("Nothing has been changed.")
        return Edits((Put(edited.text),))
