"""The ways by which judges reach a study, behind one small interface."""

from collections.abc import Callable, Mapping
from typing import Any

from clustering.core.errors import InputError
from evaluation.recruiters.base import Arrival, Exit, Outcome, Recruiter
from evaluation.recruiters.link import LinkRecruiter
from evaluation.recruiters.local import LocalRecruiter
from evaluation.recruiters.mturk import MTurkRecruiter
from evaluation.recruiters.prolific import ProlificRecruiter

__all__ = ["Arrival", "Exit", "Outcome", "Recruiter", "recruiter_for"]

_RECRUITERS: dict[str, Callable[[Mapping[str, Any]], Recruiter]] = {
    "local": lambda config: LocalRecruiter(),
    "link": LinkRecruiter,
    "mturk": MTurkRecruiter,
    "prolific": ProlificRecruiter,
}


def recruiter_for(name: str, config: Mapping[str, Any] | None = None) -> Recruiter:
    if name not in _RECRUITERS:
        raise InputError(f"There is no recruiter called “{name}”. Choose one of: {', '.join(_RECRUITERS)}.")
    return _RECRUITERS[name](config or {})
