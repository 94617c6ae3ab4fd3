"""XES process logs, streamed through expat: a row per event, with its trace's fields as `case:` columns."""

from collections.abc import Iterator
from typing import NoReturn
from xml.parsers import expat

import polars as pl

from taskmine.errors import InputError, LimitError
from taskmine.reading import limits
from taskmine.reading.files import Part
from taskmine.reading.table import LINE, OPENS, distinct_names, quoted
from taskmine.reading.text import BLOCK_BYTES, check_length, decoded

_STANDARD_KEYS = ("case:concept:name", "concept:name", "time:timestamp", "lifecycle:transition")
_MAX_KEYS = 200
_LOG, _TRACE, _EVENT, _ATTRIBUTE = 1, 2, 3, 4  # The depth of each.

Attributes = dict[str | None, str | None]


def read_xes(part: Part, encoding: str | None) -> Iterator[pl.DataFrame]:
    chunks = decoded(part, encoding) if encoding else iter(lambda: part.stream.read(BLOCK_BYTES), b"")
    traces = _Traces(part.name, expat.ParserCreate("utf-8" if encoding else None))
    fed = 0
    try:
        for chunk in chunks:
            traces.parser.Parse(chunk, False)
            fed += len(chunk)
            check_length(part.name, fed - traces.parser.CurrentByteIndex, traces.parser.CurrentLineNumber)
            yield traces.take()
        traces.parser.Parse(b"", True)
        yield traces.take()
    except expat.ExpatError as error:
        raise InputError(f"{part.name} is truncated or is not well-formed XML: {error}.") from error
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise InputError(f"{part.name} declares an unusual encoding. Name it with --encoding.") from error


class _Traces:
    """Gathers finished traces. Nested attributes and the placeholders under `<global>` are passed over."""

    def __init__(self, name: str, parser: expat.XMLParserType) -> None:
        self.parser = parser
        self._name = name
        self._cases: list[Attributes] = []
        self._lengths: list[int] = []
        self._events: list[Attributes] = []
        self._lines: list[int] = []
        self._trace_count = 0
        parser.EntityDeclHandler = self._refuse_entity
        self._listen()

    def _listen(self) -> None:
        # Closures over locals, since these two run for every element of the file.
        parser, events, lines = self.parser, self._events, self._lines
        depth = length = 0
        case: Attributes | None = None
        event: Attributes = {}

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth, length, case, event
            depth += 1
            if depth == _ATTRIBUTE:
                event[attributes.get("key")] = attributes.get("value")
            elif depth == _EVENT:
                event = {}
                if case is not None and tag.endswith("event"):
                    events.append(event)
                    lines.append(parser.CurrentLineNumber)
                    length += 1
                elif case is not None:
                    case[f"case:{attributes.get('key')}"] = attributes.get("value")
            elif depth == _TRACE:
                case, length = {} if tag.endswith("trace") else None, 0
            elif depth == _LOG and tag.rpartition(":")[2] != "log":
                raise InputError(f"{self._name} is not an XES log: its outer element is {quoted(tag)}.")
            elif depth > limits.MAX_NESTING:
                raise LimitError(f"{self._name} nests deeper than the limit of {limits.MAX_NESTING} levels.")

        def end(tag: str) -> None:
            nonlocal depth
            if depth == _TRACE and case is not None and length:
                self._trace_count += 1
                name = (case.get("case:concept:name") or "").strip()
                case["case:concept:name"] = name or str(self._trace_count)
                self._cases.append(case)
                self._lengths.append(length)
            depth -= 1

        parser.StartElementHandler, parser.EndElementHandler = start, end

    def _refuse_entity(self, *_: object) -> NoReturn:
        raise LimitError(f"{self._name} declares XML entities, which are not allowed in a log.")

    def take(self) -> pl.DataFrame:
        """The events of the traces finished since the last call."""
        count = sum(self._lengths)
        events, lines = self._events[:count], self._lines[:count]
        trace_of = (
            pl.Series(range(len(self._cases)), dtype=pl.UInt32)
            .repeat_by(pl.Series(self._lengths, dtype=pl.UInt32))
            .explode()
        )
        columns = {key: pl.Series([None] * count, dtype=pl.String) for key in _STANDARD_KEYS}
        columns |= _columns(events) | {key: values[trace_of] for key, values in _columns(self._cases).items()}
        del self._events[:count], self._lines[:count], self._cases[:], self._lengths[:]
        batch = pl.DataFrame(dict(zip(distinct_names(columns), columns.values(), strict=True)))
        return batch.with_columns(
            pl.Series(LINE, lines, pl.UInt32), trace_of.is_first_distinct().alias(OPENS)
        )


def _columns(rows: list[Attributes]) -> dict[str, pl.Series]:
    keys = sorted(filter(None, set().union(*rows)), key=lambda key: (key not in _STANDARD_KEYS, key))
    return {key: pl.Series([row.get(key) for row in rows], dtype=pl.String) for key in keys[:_MAX_KEYS]}
