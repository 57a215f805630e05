"""Draw search latency against size: `RESULTS PICTURE`."""

import json
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

from side_by_side.products import PRODUCTS, SAYSO

_PANELS = {"all": "The whole store", "project": "One project, 1% of the store"}
_COLOURS = ("#000000", "#0072b2", "#56b4e9", "#d55e00", "#009e73", "#cc79a7")


def draw(results: dict, path: str) -> None:
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "same each time"})
    figure = Figure(figsize=(9, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (scope, title) in zip(panels, _PANELS.items(), strict=True):
        for (name, product), colour in zip(PRODUCTS.items(), _COLOURS, strict=True):
            points = sorted(
                (int(size), steps["search"][scope]["p50"])
                for size, steps in results.get(name, {}).items()
                if scope in steps.get("search", {})
            )
            if points:
                axes.plot(
                    *zip(*points, strict=True),
                    "o-" if product.is_hybrid else "s--",
                    label=product.title + ("" if product.is_hybrid else " (vectors only)"),
                    color=colour,
                    linewidth=2.6 if name == SAYSO else 1.3,
                    markersize=4,
                )
        axes.set(title=title, xlabel="Memories", xscale="log", yscale="log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("Median search, ms")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2])
