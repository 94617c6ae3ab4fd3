"""Laying out which steps of a task nearly always come first: a row for each stage."""

from dataclasses import dataclass
from typing import Any

BOX_HEIGHT = 26
ROW_PITCH = 54
LETTER_WIDTH = 7
LONGEST_LABEL = 30
GUTTER = 14


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Arrow:
    path: str
    title: str


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def lay_out(anatomy: dict[str, Any]) -> Diagram:
    rows = [[(name, _shortened(name)) for name in stage] for stage in anatomy["stages"]]
    widths = [sum(_width(label) + GUTTER for _, label in row) - GUTTER for row in rows]
    boxes = {}
    for level, row in enumerate(rows):
        x = (max(widths) - widths[level]) / 2 + 1
        for name, label in row:
            boxes[name] = Box(name, label, x, level * ROW_PITCH + 1, _width(label))
            x += _width(label) + GUTTER
    arrows = [
        _arrow(boxes[each["first"]], boxes[each["then"]], each["share"]) for each in anatomy["precedences"]
    ]
    return Diagram(
        max(widths) + 2, (len(rows) - 1) * ROW_PITCH + BOX_HEIGHT + 2, list(boxes.values()), arrows
    )


def _arrow(first: Box, then: Box, share: float) -> Arrow:
    x1, y1, x2, y2 = first.x + first.width / 2, first.y + BOX_HEIGHT, then.x + then.width / 2, then.y
    path = f"M{x1},{y1} C{x1},{y1 + 16} {x2},{y2 - 22} {x2},{y2 - 4}"
    return Arrow(path, f"{first.label} comes before {then.label} in {share:.0%}")


def _shortened(name: str) -> str:
    # Names tend to differ at their end.
    return name if len(name) <= LONGEST_LABEL else "…" + name[1 - LONGEST_LABEL :]


def _width(label: str) -> float:
    return len(label) * LETTER_WIDTH + 18
