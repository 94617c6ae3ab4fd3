"""What the simulated users do, and what makes them do it more or less often."""

from dataclasses import dataclass
from typing import Literal

GROUPS = ("photographers", "designers", "retouchers")
EARLY_SESSIONS = 3  # How many of a user's sessions count as their first.
PUBLISH = "Publish"


@dataclass(frozen=True)
class PlantedTask:
    name: str
    steps: tuple[str, ...]  # In the usual order.
    rate: float  # Performances in an average session, before the effects below.
    repeated: tuple[str, ...] = ()  # Steps that people redo until it looks right.
    disorder: float = 1.0  # How many places a step tends to stray from the usual order.
    group: str | None = None  # The users who do most of it.
    early: float = 1.0  # The rate's multiplier in a user's first sessions.
    published: float = 1.0  # The rate's multiplier in sessions that end with Publish.
    trend: Literal["new", "fading"] | None = None

    @property
    def operations(self) -> tuple[str, ...]:
        return tuple(sorted(self.steps))


TASKS = (
    PlantedTask("Crop to size", ("Open", "Crop", "Image Size"), 0.5, repeated=("Crop", "Image Size")),
    PlantedTask(
        "Copy into a new file", ("Open", "New", "New Document:Custom", "Paste"), 0.3, disorder=0.7, early=3
    ),
    PlantedTask(
        "Position a layer", ("Move", "Free Transform", "Nudge"), 0.45, repeated=("Nudge", "Move"), disorder=2
    ),
    PlantedTask("Paste and scale", ("Copy", "Paste", "Free Transform", "Layer Order"), 0.3, disorder=0.5),
    PlantedTask(
        "Add a caption",
        ("New Type Layer", "Edit Type Layer", "Move"),
        0.3,
        repeated=("Edit Type Layer", "Move"),
        disorder=0.6,
        group="designers",
    ),
    PlantedTask(
        "Draw a badge",
        ("Rectangle Tool", "Set Fill Color", "Drop Shadow", "Align Centers"),
        0.2,
        repeated=("Set Fill Color",),
        group="designers",
    ),
    PlantedTask(
        "Correct the color",
        ("Levels", "Curves", "Hue/Saturation", "Color Balance"),
        0.28,
        repeated=("Levels", "Curves"),
        disorder=3,
        group="photographers",
    ),
    PlantedTask(
        "Develop a raw photo",
        ("Open Raw", "White Balance", "Exposure", "Lens Correction", "Straighten"),
        0.17,
        repeated=("Exposure",),
        disorder=0.8,
        group="photographers",
    ),
    PlantedTask(
        "Remove blemishes",
        ("Duplicate Layer", "Spot Healing Brush", "Clone Stamp"),
        0.26,
        repeated=("Spot Healing Brush", "Clone Stamp"),
        disorder=0.6,
        group="retouchers",
    ),
    PlantedTask(
        "Mask a subject",
        ("Quick Selection", "Refine Edge", "Add Layer Mask", "Brush Tool"),
        0.22,
        repeated=("Quick Selection", "Brush Tool"),
        disorder=0.4,
        group="retouchers",
        early=0.3,
    ),
    PlantedTask(
        "Finish for the web",
        ("Flatten Image", "Unsharp Mask", "Convert to sRGB"),
        0.14,
        repeated=("Unsharp Mask",),
        published=4,
    ),
    PlantedTask(
        "Replace the sky",
        ("Select Sky", "Sky Replacement", "Match Color"),
        0.17,
        repeated=("Sky Replacement",),
        disorder=0.4,
        trend="new",
    ),
    PlantedTask(
        "Erase a background",
        ("Magic Wand", "Clear", "Deselect"),
        0.2,
        repeated=("Magic Wand",),
        disorder=0.4,
        trend="fading",
    ),
)
