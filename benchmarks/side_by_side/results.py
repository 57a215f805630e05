"""Reading saved results. What was not measured is NaN, and so is whatever follows from it."""

from collections.abc import Iterable, Iterator
from math import isnan, nan

from side_by_side.products import PRODUCTS


class Results:
    def __init__(self, saved: dict) -> None:
        self.saved = saved

    def __call__(self, product: str, size: int, path: str) -> float:
        found = self.saved
        for key in (product, str(size), *path.split(".")):
            found = found.get(key, {})
        is_unfinished = path == "load.seconds" and not isnan(self(product, size, "load.stopped_at"))
        return nan if isinstance(found, dict) or is_unfinished else found

    def steps(self) -> Iterator[tuple[str, int, str, dict]]:
        for product in PRODUCTS:
            for size, steps in self.saved.get(product, {}).items():
                for step, result in steps.items():
                    yield product, int(size), step, result

    def least(self, products: Iterable[str], size: int, path: str) -> float:
        figures = (self(product, size, path) for product in products)
        return min((figure for figure in figures if not isnan(figure)), default=nan)


def shown(figure: float) -> str:
    if isnan(figure):
        return ""
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.{3 if figure >= 10 else 2}g}"
