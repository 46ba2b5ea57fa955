"""Times foldwise beside the installed peers, and prints a Markdown table.

    sh benchmarks/install_peers.sh DIR
    python -m benchmarks.speed --peers DIR

Exits with status 1 if foldwise breaks the accuracy rule or, with --scaling, grows too fast.
"""

import argparse
import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from benchmarks.contenders import installed
from benchmarks.race import ALLOWED_ERROR, PATIENCE, Result, race
from benchmarks.workloads import WIDER, WORKLOADS, Workload

# The dimension that is multiplied by ten, and its smaller size.
SCALING = {
    "gaussian-tall": ("n", 50_000),
    "binomial-tall": ("n", 20_000),
    "binomial-sparse": ("n", 2_500),  # Past n = p the automatic grid goes 100 times deeper.
    "poisson-factors": ("n", 20_000),
    "multinomial": ("n", 5_000),
    "cox": ("n", 5_000),
    "gaussian-wide": ("p", 5_000),
    "binomial-wide": ("p", 5_000),
}
ALLOWED_GROWTH = 12


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    row("---", *["---:"] * (len(cells) - 1))


def shown(seconds: float | None) -> str:
    return "" if seconds is None else "slower" if math.isinf(seconds) else f"{seconds:.3g}"


def shrunken(make: Callable[..., Workload], factor: int) -> Workload:
    """A quick stand-in for a synthetic workload, to try the harness with."""
    sizes = getattr(make, "keywords", {})
    floors = {"n": 300, "p": 80}
    return make(
        **{d: min(sizes[d], max(floors[d], sizes[d] // factor)) for d in floors if d in sizes}
    )


def compare(
    workloads: dict[str, Callable[[], Workload]], run: Callable[..., Result], peers: list[str]
) -> dict[str, Result]:
    against = ["Against the fastest"] if peers else []
    heading("Workload", "n x p", *peers, "foldwise", *against, "Error (SE)", "Memory / X")
    results = {}
    for name, make in workloads.items():
        result = results[name] = run(make())
        row(
            name,
            "{:,} x {:,}".format(*result.shape),
            *(shown(result.peers.get(peer)) for peer in peers),
            shown(result.seconds),
            *(f"{result.ratio:.1f}x" for _ in against),
            f"{result.error:.3f}" + ("" if result.error <= ALLOWED_ERROR else " (too large)"),
            f"{result.peak_bytes / result.input_bytes:.2f}",
        )
    if ratios := [result.ratio for result in results.values() if math.isfinite(result.ratio)]:
        print(f"\nGeometric mean against the fastest peer: {geometric_mean(ratios):.1f}x.")
        print(
            f'Times are in seconds. "slower" was stopped at {PATIENCE} times the fastest peer so '
            "far, or after one second if that is longer; a blank cannot do the job."
        )
    return results


def scaling(names: list[str], run: Callable[..., Result]) -> bool:
    heading("Workload", "From", "To", "Seconds", "Time grows", "Memory grows")
    growths = []
    for name in names:
        dimension, size = SCALING[name]
        small, large = (run(WORKLOADS[name](**{dimension: size * step})) for step in (1, 10))
        growth = large.seconds / small.seconds, large.peak_bytes / small.peak_bytes
        shapes = ("{:,} x {:,}".format(*result.shape) for result in (small, large))
        times = f"{shown(small.seconds)} to {shown(large.seconds)}"
        row(name, *shapes, times, *(f"{factor:.1f}x" for factor in growth))
        growths += growth
    return max(growths) <= ALLOWED_GROWTH


def draw(results: dict[str, Result], path: Path) -> None:
    from matplotlib.figure import Figure

    timed = {name: result for name, result in results.items() if math.isfinite(result.ratio)}
    figure = Figure(figsize=(7.5, 1 + 0.3 * len(timed)), layout="constrained")
    ax = figure.add_subplot()
    ranked = sorted(timed, key=lambda name: timed[name].ratio)
    bars = ax.barh(ranked, [timed[name].ratio for name in ranked], height=0.65, color="#0072b2")
    labels = (
        f"{timed[name].ratio:.1f}x {min(timed[name].peers, key=timed[name].peers.get)}"
        for name in ranked
    )
    ax.bar_label(bars, list(labels), padding=4, fontsize=9)
    ax.axvline(1, color="0.3", linewidth=0.8)
    ax.margins(x=0.3, y=0.02)
    ax.set_xlabel("The fastest peer's time divided by foldwise's (longer is better)")
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="Workloads: " + ", ".join(WORKLOADS | WIDER),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="*", help="by default, the twelve standard ones")
    add("--peers", type=Path, default=os.environ.get("FOLDWISE_PEERS"), help="or $FOLDWISE_PEERS")
    add("--wider", action="store_true", help="run the wider set")
    add("--alone", action="store_true", help="time only foldwise (on R's grid, given --peers)")
    add("--scaling", action="store_true", help="ten times the rows, and ten times the columns")
    add("--runs", type=int, default=5, help="take the best of up to this many")
    add("--timeout", type=float, default=60, help="the most seconds that any peer may take")
    add("--shrink", type=int, default=1, metavar="FACTOR", help="smaller inputs, for a trial")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios")
    return parser


def main() -> bool:
    options = parser().parse_args()
    known = SCALING if options.scaling else WORKLOADS | WIDER
    names = options.workloads or list(
        known if options.scaling else WIDER if options.wider else WORKLOADS
    )
    if unknown := set(names) - set(known):
        parser().error(f"unknown workload {unknown.pop()!r}; choose from {', '.join(known)}")
    commands = installed(None if options.scaling else options.peers)
    peers = [] if options.alone else list(commands)[1:]
    if not peers and not (options.alone or options.scaling):
        print("No peers were found, so foldwise runs alone. See --help to install them.\n")
    run = partial(
        race, commands=commands, runs=options.runs, timeout=options.timeout, alone=not peers
    )
    if options.scaling:
        return scaling(names, partial(run, check=False))
    results = compare(
        {name: partial(shrunken, known[name], options.shrink) for name in names}, run, peers
    )
    if options.chart and peers:
        draw(results, options.chart)
    return all(result.error <= ALLOWED_ERROR for result in results.values())


if __name__ == "__main__":
    raise SystemExit(0 if main() else 1)
