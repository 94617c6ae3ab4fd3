"""The library's messages name command-line flags. On a page, the same options are a form's fields."""

import re

from taskmine.mining import MiningOptions
from taskmine.web.forms import form_fields

_LABELS = {"--" + name.replace("_", "-"): field.label for name, field in form_fields(MiningOptions).items()}
_LABELS |= {"--gap": "Idle gap", "--rename": "Rename", "--drop": "Drop", "--where": "Where"}
_COMMAND = re.compile(r" Try: --(?:rename|drop) .*", re.DOTALL)
# What stands in quotation marks is the user's own text.
_QUOTED_OR_FLAG = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”| \(--method tasks\)|(?<!\S)--[a-z-]+""")


def for_a_page(message: str) -> str:
    """
    >>> for_a_page("Raise --min-support, or use the task list (--method tasks). '--all' is odd.")
    "Raise “Min support”, or use the task list. '--all' is odd."
    """

    def reworded(found: re.Match[str]) -> str:
        if found[0] in _LABELS:
            return f"“{_LABELS[found[0]]}”"
        return "" if found[0].startswith(" (") else found[0]

    return _QUOTED_OR_FLAG.sub(reworded, _COMMAND.sub("", message))


def remedy_for(note: str) -> str:
    """Where to act on a ranking's note: "clean", "options", or nowhere."""
    if _COMMAND.search(note):
        return "clean"
    return "options" if any(found in _LABELS for found in _QUOTED_OR_FLAG.findall(note)) else ""
