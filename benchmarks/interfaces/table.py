"""The timings against their targets, worst first."""

from dataclasses import dataclass

from benchmarks.interfaces.measures import Cost, Timing
from benchmarks.markdown import head, row

MOST_GROWTH = 12
SHORTEST = 0.01  # seconds; growth is reckoned from no less, since shorter times are mostly noise
KINDS = ("time", "growth", "queries")
HEADINGS = ("Interface", "Feature", "Target", "Wall", "CPU", "Again", "Memory, MB", "Queries", "Growth", "Over")


@dataclass(frozen=True)
class Feature:
    usual: Timing
    large: Timing | None
    clock: str  # the time that is judged: wall or cpu

    def seconds(self, timing: Timing) -> float:
        return max(getattr(cost, self.clock) for cost in (timing.first, timing.again) if cost)

    @property
    def growth(self) -> float:
        return self.seconds(self.large) / max(self.seconds(self.usual), SHORTEST) if self.large else 0

    @property
    def shares(self) -> dict[str, float]:
        """What it takes of each allowance: more than 1 is over."""
        usual, large = self.usual, self.large
        shares = {
            "time": self.seconds(usual) / usual.target if usual.target else 0,
            "growth": self.growth / MOST_GROWTH,
        }
        if large and (large.first.queries or 0) > (usual.first.queries or 0):
            shares["queries"] = (large.first.queries or 0) / (usual.first.queries or 0.5)
        return shares

    @property
    def over(self) -> list[str]:
        return [name for name, share in self.shares.items() if share > 1]

    def cells(self) -> list[str]:
        timings = [each for each in (self.usual, self.large) if each]
        firsts: list[Cost] = [each.first for each in timings]
        both = [
            [_duration(cost.wall) for cost in firsts],
            [_duration(cost.cpu) for cost in firsts],
            [_duration(getattr(each.again, self.clock)) for each in timings if each.again],
            [f"{cost.megabytes:,.0f}" for cost in firsts],
            [str(cost.queries) for cost in firsts if cost.queries is not None],
        ]
        return [
            self.usual.interface,
            self.usual.feature,
            _duration(self.usual.target) if self.usual.target else "",
            *map(" / ".join, both),
            f"{self.growth:.1f}x" if self.large else "",
            f"**{', '.join(self.over)}**" if self.over else "",
        ]


def print_table(usual: list[Timing], large: list[Timing], clock: str) -> None:
    larger = {(timing.interface, timing.feature): timing for timing in large}
    features = [Feature(timing, larger.get((timing.interface, timing.feature)), clock) for timing in usual]
    print(
        f"\nA cell holds the usual size, then ten times it, which may take {MOST_GROWTH} times as long. "
        f"Wall and CPU are of the first use; Again is the median of later ones. Judged by {clock} time, "
        f"{sum(bool(feature.over) for feature in features)} of {len(features)} rows are over.\n"
    )
    print(head("Interface", "Rows", "Over in time", "Over in growth", "With more queries"))
    for interface in dict.fromkeys(timing.interface for timing in usual):
        own = [feature for feature in features if feature.usual.interface == interface]
        print(row(interface, len(own), *(sum(kind in each.over for each in own) for kind in KINDS)))
    print()
    print(head(*HEADINGS))
    for feature in sorted(features, key=lambda each: max(each.shares.values()), reverse=True):
        print(row(*feature.cells()))


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"
