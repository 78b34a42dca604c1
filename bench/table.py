"""Prints figures beside their targets, as rows of markdown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bound:
    """What a figure should be at most. Until it is, `guard` is what it must not fall back past."""

    target: float
    guard: float | None = None


@dataclass
class Table:
    has_regressed: bool = False

    def begin_ratios(self) -> None:
        print("| whole process | ms | peer | ms | ratio | target |\n|---|--:|---|--:|--:|---|")

    def verdict(self, figure: float, bound: Bound | float | None) -> str:
        if bound is None:
            return ""
        if not isinstance(bound, Bound):
            bound = Bound(bound)
        if figure > (bound.guard or bound.target):
            self.has_regressed = True
            return f"≤ {bound.target:g} REGRESSED"
        return f"≤ {bound.target:g}{', missed' if figure > bound.target else ''}"

    def ratio(self, name: str, times: list[float], peer: str, bound: Bound | float | None) -> None:
        ours, theirs = times
        figures = f"{ours * 1000:.1f} | {peer} | {theirs * 1000:.1f} | {ours / theirs:.2f}"
        print(f"| {name} | {figures} | {self.verdict(ours / theirs, bound)} |", flush=True)

    def figure(self, name: str, figure: float, unit: str, bound: Bound | float | None = None) -> None:
        print(f"| {name} | {figure:.3g} {unit} | {self.verdict(figure, bound)} |", flush=True)
