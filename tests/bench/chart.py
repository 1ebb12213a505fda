"""Draws each workload's rate beside the rivals', as an SVG file."""

from html import escape

from bench.contenders import GRAFT
from bench.report import Results, best_rival_rates, rate_of

WIDTH, LABELS, LONGEST_BAR, BAR, GAP, TOP = 760, 110, 540, 15, 14, 62
SERIES = {"Graft": "#0b7a5b", "Best rival, tuned": "#6b7785", "Best rival, defaults": "#b9c1ca"}


def _text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 2}" fill="{colour}"/>'


def chart(results: Results) -> str:
    """Workloads differ tenfold, so each has its own scale, on which the tuned rival has the same length."""
    rates = {name: (rate_of(runs[GRAFT]), *reversed(best_rival_rates(runs))) for name, runs in results.items()}
    unit = LONGEST_BAR / max(max(each) / each[1] for each in rates.values())
    shapes = [_text(10, 22, "Thousands of records a second into Neo4j, scaled to the tuned rival", ' font-size="15"')]
    for index, (title, colour) in enumerate(SERIES.items()):
        shapes += [_bar(LABELS + 170 * index, 35, BAR, colour), _text(LABELS + 170 * index + 20, 46, title)]
    y = TOP
    for name, each in rates.items():
        shapes.append(_text(LABELS - 10, y + 1.75 * BAR, name, ' text-anchor="end"'))
        for rate, (title, colour) in zip(each, SERIES.items(), strict=True):
            ratio = rate / each[1]
            figure = f"{rate / 1000:.0f}" + (f" ({ratio:.1f} times)" if title == GRAFT else "")
            shapes += [_bar(LABELS, y, unit * ratio, colour), _text(LABELS + unit * ratio + 6, y + 11, figure)]
            y += BAR
        y += GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
