"""The choices that say how a run works and what it may spend. They are made at its start, and can change."""

from collections.abc import Mapping
from typing import Any, cast, get_args

import msgspec
from django import forms

from agents.records import Effort, RoleName, RoleSettings
from agents.roles import ROLES
from dashboard.forms.base import Text
from marathon.models import Price, Role, Run
from marathon.models.attempts import AGENT_ROLES

FOLLOWS_THE_RUN = RoleSettings(model="")
STAFF = {"built-in": "The built-in agent", "outside": "Outside agents", "both": "Both"}
EFFORTS = [(effort, effort) for effort in get_args(Effort)]
Choices = list[tuple[str, str]]


class RoleForm(forms.Form):
    """One role's own choices. Left as they come, the role follows the run."""

    model = forms.ChoiceField(required=False)
    effort = forms.ChoiceField(choices=EFFORTS, required=False)
    stronger_model = forms.ChoiceField(label="Model after a failure", required=False)
    stronger_effort = forms.ChoiceField(
        label="Effort after a failure", choices=[("", "The same effort"), *EFFORTS], required=False
    )
    staff = forms.ChoiceField(label="Taken by", choices=STAFF, required=False)
    cost = forms.DecimalField(
        label="Dollars an attempt", min_value=0, max_value=10**7, decimal_places=8, required=False
    )
    turns = forms.IntegerField(label="Turns an attempt", min_value=1, max_value=10**6, required=False)
    seconds = forms.FloatField(label="Seconds an attempt", min_value=1, max_value=10**7, required=False)
    instructions = Text(rows=2, required=False, label="Extra instructions")

    def __init__(self, data: Any, role: Role, stored: object, models: Choices) -> None:
        self.role = role
        self.stored = msgspec.convert(stored, RoleSettings) if stored else FOLLOWS_THE_RUN
        self.usual = ROLES[cast(RoleName, role.value)].limits
        self.limits = self.stored.limits or self.usual
        initial = msgspec.structs.asdict(self.stored) | msgspec.structs.asdict(self.limits)
        super().__init__(data, prefix=role.value, initial=initial)
        _offer(self, "model", [("", "The run's model"), *models])
        _offer(self, "stronger_model", [("", "The same model"), *models])

    @property
    def is_customised(self) -> bool:
        return self.stored != FOLLOWS_THE_RUN or (self.is_bound and self.has_changed())

    def settings(self) -> RoleSettings:
        given = dict(self.cleaned_data)
        bounds = {name: given.pop(name) for name in ("cost", "turns", "seconds")}
        bounds = {
            name: getattr(self.usual, name) if bound is None else bound for name, bound in bounds.items()
        }
        limits = msgspec.structs.replace(self.limits, **bounds)
        chosen = {name: value or getattr(FOLLOWS_THE_RUN, name) for name, value in given.items()}
        return msgspec.structs.replace(self.stored, **chosen, limits=None if limits == self.usual else limits)


def _offer(form: forms.Form, name: str, choices: Choices) -> None:
    field = form.fields[name]
    assert isinstance(field, forms.ChoiceField)
    field.choices = choices


class SpendingForm(forms.Form):
    model = forms.ChoiceField()
    budget = forms.DecimalField(label="Cap, in dollars", min_value=0, max_value=10**7, decimal_places=2)
    workers = forms.IntegerField(label="Workers at once", min_value=1)
    policy = forms.ChoiceField(label="Workers may try", choices=Run.Policy.choices)

    def __init__(self, data: Any = None, files: Any = None, *, initial: Mapping[str, Any]) -> None:
        super().__init__(data, files, initial={**initial, "budget": round(initial["budget"], 2)})
        models = [(model, model) for model in Price.objects.values_list("model", flat=True)]
        _offer(self, "model", models)
        self.roles = [RoleForm(data, role, initial["roles"].get(role), models) for role in AGENT_ROLES]

    def is_valid(self) -> bool:
        return all([super().is_valid(), *(form.is_valid() for form in self.roles)])

    def spending(self) -> dict[str, Any]:
        chosen = {name: self.cleaned_data[name] for name in SpendingForm.base_fields}
        roles = {form.role.value: form.settings() for form in self.roles}
        return chosen | {"roles": {role: own for role, own in roles.items() if own != FOLLOWS_THE_RUN}}


def choices_of(run: Run) -> dict[str, Any]:
    """As the initial values of a `SpendingForm`."""
    return {name: getattr(run, name) for name in (*SpendingForm.base_fields, "roles")}
