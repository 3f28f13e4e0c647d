"""What a study stores. Rows change state only through the functions in `evaluation.judging`."""

from evaluation.models.people import Assignment, Entrance, Judge, Judgment
from evaluation.models.study import Cluster, Event, Item, Panel, StoppingFit, Study

__all__ = ["Assignment", "Cluster", "Entrance", "Event", "Item", "Judge", "Judgment", "Panel", "StoppingFit", "Study"]
