"""The editor's operations outside tasks, commonest first."""

from taskmine.demo.tasks import PUBLISH, TASKS

OPERATION_COUNT = 1497  # As in the paper's log.

_EVERYDAY = (
    "Undo, Zoom, Move, Select Layer, Save, Hand Tool, Close, Layer Visibility, Deselect, Delete Layer, Open, "
    "New Layer, Drag Layer, Rectangular Marquee, Brush Tool, Redo, Eraser, Eyedropper, Select Canvas, "
    "Free Transform, Fit on Screen, Save As, Rename Layer, Lasso, Layer Opacity, Paste, Merge Down, Copy"
)
_OBJECTS = (
    "Action, Adjustment Layer, Alpha Channel, Annotation, Artboard, Brush Preset, Character Style, "
    "Clipping Mask, Color Lookup, Color Profile, Color Sampler, Contour, Custom Shape, Fill Layer, Frame, "
    "Gradient, Grid, Guide, Keyframe, Layer Comp, Layer Group, Layer Style, Library, Linked File, "
    "Metadata Template, Paragraph Style, Path, Pattern, Print Preset, Selection, Shortcut Set, Slice, "
    "Smart Filter, Smart Object, Snapshot, Swatch, Symbol, Texture, Tool Preset, Vector Mask, Video Layer, "
    "Watermark, Work Path, Workspace"
)
_VERBS = (
    "Apply, Copy, Delete, Duplicate, Edit, Export, Hide, Import, Load, Lock, New, Paste, Rename, Replace, "
    "Reset, Save, Select, Show, Unlock, Update"
)
_EFFECTS = (
    "Accented Edges, Add Noise, Angled Strokes, Bas Relief, Bevel, Black & White, Box Blur, Chalk, "
    "Channel Mixer, Charcoal, Chrome, Clouds, Color Halftone, Colored Pencil, Craquelure, Crosshatch, "
    "Crystallize, Cutout, Dehaze, Despeckle, Diffuse Glow, Displace, Dry Brush, Duotone, Dust & Scratches, "
    "Emboss, Equalize, Extrude, Facet, Fibers, Field Blur, Film Grain, Find Edges, Fresco, Gaussian Blur, "
    "Glass, Glowing Edges, Gradient Map, Graphic Pen, HDR Toning, High Pass, Ink Outlines, Inner Glow, "
    "Inner Shadow, Iris Blur, Lens Blur, Lens Flare, Lighting, Liquify, Median, Mezzotint, Mosaic, "
    "Motion Blur, Neon Glow, Ocean Ripple, Offset, Oil Paint, Outer Glow, Paint Daubs, Palette Knife, "
    "Patchwork, Photo Filter, Photocopy, Pinch, Plaster, Pointillize, Polar Coordinates, Poster Edges, "
    "Posterize, Puppet Warp, Radial Blur, Reduce Noise, Ripple, Satin, Selective Color, Shadows/Highlights, "
    "Shear, Smart Sharpen, Solarize, Spatter, Spherize, Sponge, Stained Glass, Surface Blur, Threshold, "
    "Tilt-Shift, Twirl, Vibrance, Vignette, Watercolor, Wave, Wind"
)
_EFFECT_ACTIONS = ("", ":Preview", ":Fade", ":Options", ":Reset", ":Load Preset", ":Save Preset")


def stray_operations() -> list[str]:
    """Every operation that may turn up outside a task. Some also belong to tasks, as in real use."""
    effects = [effect + action for action in _EFFECT_ACTIONS for effect in _EFFECTS.split(", ")]
    commands = [f"{verb} {noun}" for verb in _VERBS.split(", ") for noun in _OBJECTS.split(", ")]
    rare = effects + commands
    # A stride coprime to the count mixes the families, so that popularity does not follow the alphabet.
    mixed = [rare[index * 389 % len(rare)] for index in range(len(rare))]
    steps = [step for task in TASKS for step in task.steps]
    names = dict.fromkeys([*_EVERYDAY.split(", "), *mixed[:40], *steps, *mixed[40:]])
    return [name for name in names if name != PUBLISH][: OPERATION_COUNT - 1]
