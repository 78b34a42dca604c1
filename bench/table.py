"""Prints figures beside their targets, as rows of markdown."""

from dataclasses import dataclass


@dataclass
class Table:
    missed: bool = False

    def begin_ratios(self) -> None:
        print("| whole process | ms | peer | ms | ratio | target |\n|---|--:|---|--:|--:|---|")

    def verdict(self, figure: float, target: float | None) -> str:
        if target is None:
            return ""
        self.missed |= figure > target
        return f"≤ {target:g}{' MISSED' if figure > target else ''}"

    def ratio(self, name: str, times: list[float], peer: str, target: float | None) -> None:
        ours, theirs = times
        figures = f"{ours * 1000:.1f} | {peer} | {theirs * 1000:.1f} | {ours / theirs:.2f}"
        print(f"| {name} | {figures} | {self.verdict(ours / theirs, target)} |", flush=True)

    def figure(self, name: str, figure: float, unit: str, target: float | None = None) -> None:
        print(f"| {name} | {figure:.3g} {unit} | {self.verdict(figure, target)} |", flush=True)
