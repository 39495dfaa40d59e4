"""The charts of docs/performance.md, as SVG."""

import math
from collections.abc import Mapping

OURS, THEIRS, MARK = "#1565c0", "#aaa", "#c62828"


def _picture(width: int, height: int, title: str, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    header = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    heading = f'<text x="8" y="18" font-weight="bold">{title}</text>'
    return "\n".join([header, f'<rect {size} fill="white"/>', heading, *parts, "</svg>\n"])


def times(title: str, rows: Mapping[str, tuple[float, float, float | None]]) -> str:
    """Each row has cuDNN's time, Pleat's and the floor."""
    left, width, pitch, top = 130, 560, 24, 52
    scale = width / max(max(theirs, ours) for theirs, ours, _ in rows.values())
    parts = [
        f'<text x="8" y="36"><tspan fill="#777">■ cuDNN</tspan><tspan dx="12" fill="{OURS}">■ Pleat</tspan>'
        f'<tspan dx="12" fill="{MARK}">| floor</tspan></text>'
    ]
    for row, (name, (theirs, ours, floor)) in enumerate(rows.items()):
        y = top + row * pitch
        parts += [
            f'<text x="{left - 6}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{theirs * scale:.1f}" height="9" fill="{THEIRS}"/>',
            f'<rect x="{left}" y="{y + 9}" width="{ours * scale:.1f}" height="9" fill="{OURS}"/>',
            f'<text x="{left + max(theirs, ours) * scale + 6:.1f}" y="{y + 13}">{theirs:.0f} / {ours:.0f}</text>',
        ]
        if floor:
            parts.append(f'<rect x="{left + floor * scale:.1f}" y="{y - 1}" width="2" height="20" fill="{MARK}"/>')
    return _picture(left + width + 80, top + len(rows) * pitch + 4, title, parts)


def speedups(title: str, ratios: Mapping[str, float]) -> str:
    """Best first, on a logarithmic scale, so that a loss and a gain of the same factor are equally long."""
    left, width, pitch, top = 250, 440, 14, 30
    least, most = math.log(min(*ratios.values(), 1)), math.log(max(*ratios.values(), 2))
    scale = width / (most - least)
    level = left - least * scale
    parts = []
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda each: -each[1])):
        y = top + row * pitch
        start, end = sorted((level, level + math.log(ratio) * scale))
        colour = OURS if ratio >= 1 else MARK
        parts += [
            f'<text x="{left - 6}" y="{y + 10}" text-anchor="end">{name}</text>',
            f'<rect x="{start:.1f}" y="{y}" width="{end - start:.1f}" height="11" fill="{colour}"/>',
            f'<text x="{end + 6:.1f}" y="{y + 10}">{ratio:.2f}</text>',
        ]
    parts.append(f'<rect x="{level:.1f}" y="{top - 2}" width="1" height="{len(ratios) * pitch + 2}"/>')
    return _picture(left + width + 60, top + len(ratios) * pitch + 4, title, parts)
