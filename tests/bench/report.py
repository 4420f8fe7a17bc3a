"""Results as Markdown tables, and their place in docs/performance.md."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


def _three_digits(value: float) -> str:
    value = float(f"{value:.3g}")
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value) or 100)))}f}"


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]
    name, size = next((unit for unit in units if seconds >= unit[1]), ("ns", 1e-9))
    return f"{_three_digits(seconds / size)} {name}"


def size(count: float) -> str:
    return f"{_three_digits(count / 1e6)} MB" if count >= 1e5 else f"{count:,.0f} B"


def per_second(seconds_each: float) -> str:
    return f"{_three_digits(1 / seconds_each)}/s"


@dataclass(frozen=True)
class Row:
    """A cost by kind of server, so less is better. `target` is the ratio to reach."""

    name: str
    costs: Mapping[str, float]
    show: Callable[[float], str]
    target: float | None = None
    rival: str | None = None  # the peer that the target names, if not the better one

    @property
    def ratio(self) -> float | None:
        """The better peer's cost over ours."""
        peers = [cost for kind, cost in self.costs.items() if kind != "cardis"]
        if self.rival is not None and self.rival in self.costs:
            peers = [self.costs[self.rival]]
        return min(peers) / self.costs["cardis"] if peers and self.costs["cardis"] > 0 else None

    def cells(self) -> list[str]:
        return [self.name, *map(self.show, self.costs.values()), *verdict(self.ratio, self.target)]


def verdict(ratio: float | None, target: float | None) -> list[str]:
    """The ratio and target cells. Ratios are rounded down, so that a miss never looks met."""
    if ratio is None:
        return ["", ""]
    places = 2 if ratio < 10 else 1
    shown = f"**{math.floor(ratio * 10**places) / 10**places:.{places}f}x**"
    return [shown, "" if target is None else f"{target:g}x" + (", missed" * (ratio < target))]


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def head(headings: Sequence[str]) -> str:
    return f"{line(headings)}\n{line(['---', *['--:'] * (len(headings) - 1)])}"


def place(page: str, name: str, content: str) -> str:
    """Puts `content` between the page's markers for `name`, adding them at the end if need be."""
    begin, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
    block = f"{begin}\n{content}\n{end}"
    pattern = f"{re.escape(begin)}.*?{re.escape(end)}"
    page, found = re.subn(pattern, lambda _: block, page, flags=re.DOTALL)
    return page if found else f"{page}\n{block}\n"
