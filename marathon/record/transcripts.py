"""`agents.protocols.Transcript` over the record: each turn is stored before the next begins."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from django.db import transaction
from django.db.models import F

from agents import records
from marathon.database import briefly
from marathon.models import Run, Turn
from marathon.record import attempts
from marathon.record.attempts import Lease
from marathon.transport import delivery


@dataclass
class Transcript:
    lease: Lease

    @briefly
    def turns(self) -> Sequence[records.Turn]:
        return [turn.record for turn in Turn.objects.filter(attempt=self.lease.attempt)]

    def append(self, turn: records.Turn) -> None:
        number = briefly(Turn.objects.filter(attempt=self.lease.attempt).count)()
        self._write(number, turn)
        message: dict[str, object] = {
            "type": "run.turn",
            "run": self.lease.run,
            "attempt": self.lease.attempt,
        }
        delivery.publish(Run(pk=self.lease.run).group, message)

    @briefly
    def _write(self, number: int, turn: records.Turn) -> None:
        in_model = turn.seconds if turn.role == "assistant" else 0
        row = Turn(attempt_id=self.lease.attempt, number=number, data=msgspec.json.encode(turn).decode())
        with transaction.atomic():
            attempts.write(self.lease, model_seconds=F("model_seconds") + in_model, lapses=0)
            Turn.objects.bulk_create([row], ignore_conflicts=True)
