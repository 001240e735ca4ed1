"""The form that starts a run."""

from collections.abc import Mapping
from typing import Any

from django import forms

from agents import sources
from agents.records import Target
from agents.sources import Paper
from ci.errors import InputError
from ci.text import MAX_BLUEPRINT_BYTES, MAX_TEXT_BYTES, decode
from dashboard.forms.base import Text
from dashboard.forms.source import Documents, TickForm, of_run, read_uploads, seal, unseal
from dashboard.forms.spending import SpendingForm
from marathon import starting
from marathon.models import LeanEnvironment, Run


class NewRunForm(SpendingForm):
    title = forms.CharField(max_length=200, required=False, help_text="Optional.")
    source = Text(rows=5, required=False, help_text="Paste the paper or the written proof, or upload it.")
    targets = Text(
        rows=4,
        required=False,
        help_text="Results in your own words, in LaTeX or plain text.",
        placeholder=r"Theorem. For every $n \ge 1$, …",
    )
    targets_file = forms.FileField(required=False)
    lean = Text(
        rows=4,
        code=True,
        required=False,
        label="Pinned in Lean",
        help_text="Theorems, with the definitions that they need. No agent can change them.",
    )
    lean_file = forms.FileField(required=False)
    blueprint = Text(
        rows=8,
        code=True,
        required=False,
        help_text="A Lean file in the blueprint format. No Blueprinter is then needed.",
    )
    blueprint_file = forms.FileField(required=False)
    environment = forms.ModelChoiceField(
        LeanEnvironment.objects.exclude(project=""),
        required=False,
        empty_label="Core Lean",
        label="Lean environment",
    )

    use_required_attribute = False  # A file does as well as typed text.

    def __init__(self, data: Any, files: Any, *, initial: Mapping[str, Any], parent: Run | None) -> None:
        super().__init__(data and data.copy(), files, initial=initial)
        self.parent = parent
        self.inherited = set(parent.targets.values_list("statement", flat=True)) if parent else set()
        self.documents: Documents = {}
        self.paper = Paper()
        self._faults: dict[str, str] = {}
        if self.is_bound:
            self._take_texts()
            try:
                self._take_source()
            except InputError as fault:
                self._faults["source"] = str(fault)
        self.offered = of_run(parent) if parent and not self.paper.files else self.paper
        ticks = (TickForm(self.data, statement) for statement in self.offered.statements)
        self.ticks = list({tick.prefix: tick for tick in ticks}.values())

    def _take_texts(self) -> None:
        """A browser forgets its files when the form comes back, so their text moves into the text boxes."""
        for name in ("targets", "lean", "blueprint"):
            if upload := self.files.get(f"{name}_file"):
                try:
                    limit = MAX_BLUEPRINT_BYTES if name == "blueprint" else MAX_TEXT_BYTES
                    text = decode(upload.name or name, upload.read(), limit)
                    self.data[name] = f"{self.data.get(name, '')}\n\n{text}".strip()  # type: ignore[index]
                except InputError as fault:
                    self._faults[name] = str(fault)

    def _take_source(self) -> None:
        self.documents = {} if "forget" in self.data else unseal(self.data.get("sealed", ""))
        if self.files and (folder := self.files.getlist("source_folder")):
            self.documents = read_uploads(folder, self.data.get("paths", ""))
        elif self.files and (uploads := self.files.getlist("source_file")):
            self.documents = read_uploads(uploads)
        papers = [self._chosen()] if self.documents else []
        if (pasted := self.data.get("source", "")).strip():
            papers.append(sources.from_uploads({"pasted.txt": pasted.encode()}))
        self.paper = sources.joined(papers)

    def _chosen(self) -> Paper:
        root = self.data.get("root", "") if len(self.documents) > 1 else next(iter(self.documents))
        found = self.documents.get(root, "The upload holds several documents. Choose one.")
        if isinstance(found, str):
            raise InputError(found)
        return found

    @property
    def sealed(self) -> str:
        return seal(self.documents)

    @property
    def claims(self) -> list[TickForm]:
        return [tick for tick in self.ticks if tick.statement.is_claim or tick.is_ticked]

    def clean(self) -> None:
        for name, fault in self._faults.items():
            self.add_error(name, fault)
        known = {tick.add_prefix("ticked") for tick in self.ticks}
        if not self._faults and any(name.endswith("-ticked") and name not in known for name in self.data):
            self.add_error(None, "A ticked statement is no longer in the source. Check the ticks.")

    def is_valid(self) -> bool:
        return all([super().is_valid(), *(tick.is_valid() for tick in self.ticks if tick.is_ticked)])

    def request(self, revision: int | None) -> starting.Request:
        data: dict[str, Any] = self.cleaned_data
        targets = [tick.target() for tick in self.ticks if tick.is_ticked]
        if data["targets"] or data["lean"]:
            targets.append(Target("", data["targets"], lean=data["lean"]))
        return starting.Request(
            targets=tuple(targets),
            title=data["title"],
            source=self.paper.files,
            macros=self.paper.macros,
            plan=self.paper.plan,
            blueprint=data["blueprint"],
            environment=data["environment"],
            parent=self.parent,
            parent_revision=revision,
            **self.spending(),
        )
