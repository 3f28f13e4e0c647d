"""What one use of a feature costs, and how that is measured in this process."""

import re
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

PAGE_SECONDS = 0.2
# The targets are silent on drawing and on buttons that do much. Past a second, people notice the wait.
PATIENCE_SECONDS = 1.0


@dataclass
class Cost:
    wall: float = 0  # seconds
    cpu: float = 0
    megabytes: float = 0
    queries: int | None = None


@dataclass(frozen=True)
class Timing:
    interface: str
    feature: str
    first: Cost
    again: Cost | None = None
    target: float | None = None  # seconds, at the usual size
    covers: Collection[str] = ()  # what it used, as `gaps` names it


@dataclass
class Sheet:
    """The timings of one size, and what went wrong."""

    times: int
    only: str  # a regular expression for "interface: feature"
    timings: list[Timing] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def wants(self, interface: str, feature: str) -> bool:
        return bool(re.search(self.only, f"{interface}: {feature}"))

    def add(self, timing: Timing) -> None:
        if self.wants(timing.interface, timing.feature):
            self.timings.append(timing)
            print(f"{self.times}x {timing.interface}: {timing.feature}, CPU {timing.first.cpu:.3f}", file=sys.stderr)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """What fails must not cost the other timings."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.failures.append(f"{name} at {self.times}x")


def peak_megabytes(pid: int | str = "self") -> float:
    """The kernel's high-water mark of resident memory."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


@contextmanager
def measured() -> Iterator[Cost]:
    Path("/proc/self/clear_refs").write_text("5")  # the high-water mark starts again
    cost, wall, cpu = Cost(), time.perf_counter(), time.process_time()
    yield cost
    cost.wall, cost.cpu, cost.megabytes = time.perf_counter() - wall, time.process_time() - cpu, peak_megabytes()


def cost_of(action: Callable[[], object]) -> Cost:
    with measured() as cost:
        action()
    return cost


def typical(costs: Iterable[Cost]) -> Cost:
    """The median times, and the most memory and queries."""
    listed = list(costs)
    return Cost(
        statistics.median(cost.wall for cost in listed),
        statistics.median(cost.cpu for cost in listed),
        max(cost.megabytes for cost in listed),
        max((cost.queries for cost in listed if cost.queries is not None), default=None),
    )
