"""The library's messages name command-line flags. On a page, the same options are a form's fields."""

import re

from taskmine.mining import MiningOptions
from taskmine.web.forms import form_fields

_LABELS = {"--" + name.replace("_", "-"): field.label for name, field in form_fields(MiningOptions).items()}
_LABELS |= {"--gap": "Idle gap", "--rename": "Rename", "--drop": "Drop", "--where": "Where"}
# What stands in quotation marks is the user's own text, and is passed over.
_PARTS = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|“[^”]*”"""
    r"|(?P<rule> Try: --(?:rename|drop) .*)|(?P<aside> \(--method tasks\))|(?P<flag>(?<!\S)--[a-z-]+)",
    re.DOTALL,
)


def for_a_page(message: str) -> str:
    """
    >>> for_a_page("Raise --min-support, or use the task list (--method tasks). '--all' is odd.")
    "Raise “Min support”, or use the task list. '--all' is odd."
    """

    def reworded(part: re.Match[str]) -> str:
        if part["flag"] in _LABELS:
            return f"“{_LABELS[part['flag']]}”"
        return "" if part["rule"] or part["aside"] else part[0]

    return _PARTS.sub(reworded, message)


def remedy_for(note: str) -> str:
    """Where to act on a ranking's note: "clean", "options", or nowhere."""
    parts = list(_PARTS.finditer(note))
    if any(part["rule"] for part in parts):
        return "clean"
    return "options" if any(part["flag"] in _LABELS for part in parts) else ""
