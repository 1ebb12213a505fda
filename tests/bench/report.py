"""Turns runs into tables, and holds them against the targets."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import geometric_mean, median

from bench.contenders import CEILING, GRAFT, Run
from bench.workloads import STANDARD

type Results = dict[str, dict[str, list[Run]]]  # by workload, then by contender

LEAST_SHARE_OF_CEILING = 0.8
MOST_CPU_US = 5
MOST_PEAK_MB = 150
GOAL_OVER_TUNED_RIVAL = 3
WORKER_LIMITS = {
    "start_seconds": ("Start, s", 0.3),
    "idle_mb": ("Idle memory, MB", 30),
    "delay_median_ms": ("Delay at 100 a second, median, ms", 3),
    "delay_p99_ms": ("Delay at 100 a second, 99th percentile, ms", 15),
}


def print_table(rows: Sequence[Sequence[str]]) -> None:
    if len(rows) < 2:
        return
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)), "|")


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def rate_of(runs: Iterable[Run]) -> float:
    return median(run.rate for run in runs)


def _row(workload: str, contender: str, by_contender: Mapping[str, list[Run]]) -> list[str]:
    def judged(text: str, is_met: bool) -> str:
        return f"{text} {_verdict(is_met)}" if contender == GRAFT and workload in STANDARD else text

    runs = by_contender[contender]
    share = cpu = peak = ""
    if contender != CEILING:
        if CEILING in by_contender:
            ratio = rate_of(runs) / rate_of(by_contender[CEILING])
            share = judged(f"{ratio:.0%}", ratio >= LEAST_SHARE_OF_CEILING)
        cpu_us, peak_mb = median(run.cpu_us_per_record or 0 for run in runs), max(run.peak_mb or 0 for run in runs)
        cpu, peak = judged(f"{cpu_us:.1f}", cpu_us <= MOST_CPU_US), judged(f"{peak_mb:.0f}", peak_mb <= MOST_PEAK_MB)
    graph = "WRONG" if any(run.graph_difference for run in runs) else "right"
    return [workload, contender, f"{rate_of(runs) / 1000:.1f}", share, cpu, peak, graph]


def best_rival_rates(by_contender: Mapping[str, list[Run]]) -> tuple[float, float]:
    """Of the best rival at defaults, and of the best at any settings."""
    rivals = {name: rate_of(runs) for name, runs in by_contender.items() if name not in (GRAFT, CEILING)}
    return max(rate for name, rate in rivals.items() if name.endswith(" defaults")), max(rivals.values())


def _print_rival_ratios(results: Results) -> None:
    ratios = {
        workload: [rate_of(by_contender[GRAFT]) / rate for rate in best_rival_rates(by_contender)]
        for workload, by_contender in results.items()
        if GRAFT in by_contender and by_contender.keys() - {GRAFT, CEILING}
    }
    if not ratios:
        return
    means = [geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    rows = [[name, *(f"{ratio:.2f}x" for ratio in pair)] for name, pair in (ratios | {"geometric mean": means}).items()]
    rows[-1][-1] += f" (goal {GOAL_OVER_TUNED_RIVAL}x {_verdict(means[-1] >= GOAL_OVER_TUNED_RIVAL)})"
    print_table([["Workload", "Graft / best rival at defaults", "Graft / best rival tuned"], *rows])


def print_report(results: Results, worker_figures: Mapping[str, float]) -> None:
    header = [
        "Workload",
        "Contender",
        "1000 records/s",
        f"Of ceiling (>= {LEAST_SHARE_OF_CEILING:.0%})",
        f"CPU µs/record (<= {MOST_CPU_US})",
        f"Peak MB (<= {MOST_PEAK_MB})",
        "Graph",
    ]
    print_table([header, *(_row(workload, name, runs) for workload, runs in results.items() for name in runs)])
    _print_rival_ratios(results)
    figures = ((*WORKER_LIMITS[key], value) for key, value in worker_figures.items())
    rows = [[title, f"{value:.2f}", f"<= {limit} {_verdict(value <= limit)}"] for title, limit, value in figures]
    print_table([["Worker", "Measured", "Target"], *rows])
