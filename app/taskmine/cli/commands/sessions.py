"""`taskmine sessions`"""

from dataclasses import asdict
from itertools import islice

from taskmine.cli.app import AsJson, Logs, command
from taskmine.cli.reading import read_log
from taskmine.cli.terminal import print_json, print_table
from taskmine.reading import ReadingOptions


@command
def sessions(logs: Logs, reading: ReadingOptions, as_json: AsJson = False) -> None:
    """Show how a log is read."""
    result = read_log(logs, reading)
    named = zip(result.log.session_ids, result.log, strict=True)
    if as_json:
        print_json(
            {
                "rows": asdict(result.rows),
                "sessions": [{"id": id_, "operations": each} for id_, each in named],
            }
        )
    else:
        rows = [(id_, len(each), ", ".join(each[:12])) for id_, each in islice(named, 20)]
        print_table(("Session", "Events", "Operations"), rows)
