"""What the recruiters that pay have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, ClassVar

from evaluation.services.base import Outcome, Recruiter
from evaluation.services.service import Connection, NotReceived, Service

LIVE, SANDBOX, REHEARSAL = "live", "sandbox", "rehearsal"
PRETEND_MODES = (REHEARSAL, SANDBOX)  # no real money, and so no real judges
REHEARSAL_KEY = "rehearsal-key"


class PaidRecruiter(Recruiter, ABC):
    """Its config holds `mode`, `reference`, `batches`, `pay_latecomers`, any `project` and a rehearsal's `fakes`."""

    modes: ClassVar[tuple[str, ...]]  # the first is the default
    endpoints: ClassVar[dict[str, tuple[str, str]]]  # by mode: the variable that overrides it, and the default
    key_variables: ClassVar[tuple[str, ...]]
    minimum_hourly: ClassVar[dict[str, Decimal]]
    minimum_source: ClassVar[str]
    enforces_minimum: ClassVar[bool] = False
    caution: ClassVar[str] = ""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = config
        self.mode: str = config.get("mode", self.modes[0])
        self.reference: str = config.get("reference", "")
        self.pays_latecomers: bool = config.get("pay_latecomers", True)

    @property
    def batches(self) -> int | None:
        return self.config.get("batches")

    @property
    def endpoint(self) -> str:
        if self.mode == REHEARSAL:
            return self.config["fakes"]
        variable, default = self.endpoints[self.mode]
        return os.environ.get(variable, "").rstrip("/") or default

    @property
    def at_usual_endpoint(self) -> bool:
        return self.mode != REHEARSAL and self.endpoint == self.endpoints[self.mode][1]

    def connection(self, project: str = "") -> Connection:
        if self.mode == REHEARSAL:
            return Connection(self.endpoint, (REHEARSAL_KEY,) * len(self.key_variables), self.config.get("project", ""))
        keys = tuple(os.environ.get(variable, "").strip() for variable in self.key_variables)
        if not all(key and key.isascii() and key.isprintable() for key in keys):
            raise NotReceived(
                f"This server has no usable key for {self.title}. Whoever runs it must set"
                f" {' and '.join(self.key_variables)} for the web server and the workers, and restart them."
                " A rehearsal needs no key."
            )
        return Connection(self.endpoint, keys, project)

    @abstractmethod
    def connect(self, before_call: Callable[[], None] | None = None) -> Service: ...

    @abstractmethod
    def bonus_fee(self, amount: Decimal, reward: Decimal, reward_fee: Decimal) -> Decimal:
        """The most that the service will charge on a bonus."""

    @abstractmethod
    def code_for(self, outcome: Outcome) -> str:
        """The code that the service records for someone who leaves this way, where it is not their own."""

    def check_growth(self, places: int, wanted: int) -> None:
        """Raises InputError if a listing of `places` cannot be raised to `wanted`."""
        return
