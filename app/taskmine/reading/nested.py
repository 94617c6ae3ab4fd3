"""Nested fields by dotted path, whether they sit in JSON records, structs, or cells of JSON text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import polars as pl

from taskmine.errors import InputError
from taskmine.reading import limits
from taskmine.reading.json_records import check_depth, load
from taskmine.reading.names import LISTS, plain
from taskmine.reading.table import ADDED, FAULT, LINE, TEXT, is_selector, own_columns, quoted

# What a JSON value holds: None for a scalar, [shape] for a list, {key: shape} for an object.
Shape = Any

_ROWS_SAMPLED = 1_000
_MENDED_AT_ONCE = 4_000
_DEPTH_DECODED = 8  # Anything deeper stays JSON text.


class JsonColumns:
    """Decodes the JSON text in a table's batches, with the shapes seen in the first one."""

    def __init__(self, name: str, first: pl.DataFrame, sought: Sequence[str]) -> None:
        self._name = name
        self._shapes: dict[str, Shape] = {}
        searched = [column for column in own_columns(first) or [first[TEXT]] if _holds_objects(column)]
        self.sample = first[_sampled_rows(first.height, searched, sought)]
        if not own_columns(first):
            self._learn(self.sample[TEXT])
            if not self._shapes:
                line, text = first[LINE][0], quoted(first[TEXT][0])
                raise InputError(f"{name} holds no JSON records with fields. Line {line:,} is {text}.")
        for column in filter(_holds_objects, own_columns(self.decode(self.sample))):
            self._learn(column)

    def _learn(self, column: pl.Series) -> None:
        check_depth(self._name, column)
        if shape := _shape_of([_object(text) for text in column], 0):
            self._shapes[column.name] = shape

    def narrow(self, paths: Iterable[str]) -> None:
        """From now on decode only these fields, including any that the first batch did not hold."""
        paths = list(paths)
        cells = [column for column in self._shapes if column != TEXT]
        for column in cells:
            self._shapes[column] = _narrowed(self._shapes[column], _below(column, paths))
        if TEXT in self._shapes:  # A record's field that is JSON text stays text until its own turn.
            as_text = {column: None for column in cells if self._shapes[column]}
            self._shapes[TEXT] = _narrowed(self._shapes[TEXT], paths) | as_text

    def decode(self, batch: pl.DataFrame) -> pl.DataFrame:
        for column, shape in self._shapes.items():
            if not shape or column not in batch:
                continue
            if column != TEXT:
                check_depth(self._name, batch[column])
            fields, is_malformed = _decode(batch[column], shape)
            if column != TEXT:
                batch = batch.with_columns(fields.to_struct(column))
                continue
            batch = batch.hstack(fields)
            if is_malformed is not None:
                batch = batch.with_columns(pl.when(is_malformed).then(pl.lit("not valid JSON")).alias(FAULT))
        return batch


def flatten(columns: Iterable[pl.Series], paths: Sequence[str] | None = None) -> dict[str, pl.Series]:
    """Every leaf by its dotted path, or only the ones on the way to these paths."""
    return {leaf.name: leaf for column in columns for leaf in _leaves(column, paths)}


def _leaves(column: pl.Series, paths: Sequence[str] | None) -> Iterator[pl.Series]:
    if paths is not None and column.name not in paths and not _below(column.name, paths):
        return
    if isinstance(column.dtype, pl.Struct):
        for field in column.struct.unnest():
            yield from _leaves(field.alias(f"{column.name}.{field.name}"), paths)
    elif _is_parameters(column.dtype):
        yield from _parameters(column, paths)
    else:
        yield column


def _is_parameters(dtype: pl.DataType) -> bool:
    inner = dtype.inner if isinstance(dtype, pl.List) else None
    return isinstance(inner, pl.Struct) and set(inner.to_schema()) == {"key", "value"}


def _parameters(column: pl.Series, paths: Sequence[str] | None) -> Iterator[pl.Series]:
    """A list of keys and values, as GA4 and Parquet's maps have, reads as an object."""
    pairs = column.to_frame("pair").with_row_index().explode("pair").unnest("pair")
    # GA4 has a field for each type of value, and fills one.
    kinds = [
        kind.cast(pl.String, strict=False)
        for kind in flatten([pairs["value"]]).values()
        if not kind.dtype.is_nested()
    ]
    pairs = pairs.with_columns(
        pl.col("key").cast(pl.String), value=pl.coalesce([*kinds, pl.lit(None, pl.String)])
    )
    seen = pairs["key"].drop_nulls().unique(maintain_order=True).head(limits.MAX_COLUMNS).to_list
    for key in seen() if paths is None else _below(column.name, paths):
        found = pairs.filter(pl.col("key") == key)
        empty = pl.Series(f"{column.name}.{key}", dtype=pl.String).extend_constant(None, len(column))
        yield empty.scatter(found["index"], found["value"])


def _below(parent: str, paths: Iterable[str]) -> list[str]:
    return [path[len(parent) + 1 :] for path in paths if path.startswith(parent + ".")]


def _holds_objects(column: pl.Series) -> bool:
    first = column.drop_nulls().head(1).to_list() if column.dtype == pl.String else []
    return column.name == TEXT or any(re.match(r'\s*\{\s*["}]', text) for text in first)


def _sampled_rows(height: int, columns: list[pl.Series], sought: Sequence[str]) -> list[int]:
    """The first rows, some from further on, and some that hold each rare field that an option names."""
    rows = {*range(min(height, _ROWS_SAMPLED // 2)), *range(0, height, 2 * height // _ROWS_SAMPLED + 1)}
    for column, path in product(columns, sought):
        rows.update(column.str.contains(f'"{path.rpartition(".")[2]}"', literal=True).arg_true().head(5))
    return sorted(rows)


def _object(value: object) -> dict[str, Any] | None:
    loaded = load(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    return loaded if isinstance(loaded, dict) else None


def _shape_of(values: Sequence[object], depth: int) -> Shape:
    """The shape that most of these values have."""
    values = [value for value in values if value is not None and value != ""]
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict)]
    if depth >= _DEPTH_DECODED or 2 * max(len(lists), len(objects)) <= len(values):
        return None
    if len(lists) > len(objects):
        return [_shape_of([item for items in lists for item in items[:100]], depth + 1)]
    fields: dict[str, list[object]] = {}
    for found in objects:
        for key, value in found.items():
            if key in fields or (len(fields) < limits.MAX_COLUMNS and _is_usable(key)):
                fields.setdefault(key, []).append(value)
    return {key: _shape_of(inner, depth + 1) for key, inner in fields.items()} or None


def _is_usable(key: str) -> bool:
    return key.isprintable() and key not in ADDED and not is_selector(key)


def _narrowed(shape: Shape, paths: list[str]) -> Shape:
    if isinstance(shape, list):
        return shape
    known = shape or {}
    kept = {key: inner for key, inner in known.items() if key in paths or (plain(key) in LISTS and inner)}
    parents = {key for key in known if _below(key, paths)}
    unseen = [path for path in paths if path not in known and not any(_below(key, [path]) for key in parents)]
    kept |= {path: None for path in unseen if "." not in path}
    for key in sorted(parents | {path.partition(".")[0] for path in unseen if "." in path}):
        kept[key] = _narrowed(known.get(key), _below(key, paths))
    return kept


def _dtype(shape: Shape) -> pl.DataType:
    if isinstance(shape, dict):
        return pl.Struct({key: _dtype(inner) for key, inner in shape.items()})
    return pl.List(_dtype(shape[0])) if shape else pl.String()


def _has_lists(shape: Shape) -> bool:
    return any(map(_has_lists, shape.values())) if isinstance(shape, dict) else shape is not None


def _decode(records: pl.Series, shape: Shape) -> tuple[pl.DataFrame, pl.Series | None]:
    """The fields, all as text, and which records are malformed if any is."""
    schema = {key: _dtype(inner) for key, inner in shape.items()}
    records = records.fill_null("{}")
    # The second is the more lenient and uses every core, but is ten times slower on lists.
    decoders: list[Callable[[], pl.DataFrame]] = [
        lambda: records.str.json_decode(pl.Struct(schema)).struct.unnest(),
        lambda: pl.read_ndjson(b"{}\n" + records.str.join("\n").cast(pl.Binary).item(), schema=schema)[1:],
    ]
    for decode in decoders if _has_lists(shape) else decoders[1:]:
        with suppress(pl.exceptions.PolarsError):
            if (fields := decode()).height == len(records):
                return fields, None
    # One odd record fails them all in polars. Around it, each is brought into shape first.
    if len(records) > _MENDED_AT_ONCE:
        pieces = [
            _decode(records.slice(start, _MENDED_AT_ONCE), shape)
            for start in range(0, len(records), _MENDED_AT_ONCE)
        ]
        marks = [
            pl.repeat(False, len(fields), eager=True) if marked is None else marked
            for fields, marked in pieces
        ]
        return pl.concat(fields for fields, _ in pieces), pl.concat(marks)
    objects = [_object(record) for record in records]
    lines = [json.dumps(_conformed(found or {}, shape), ensure_ascii=False) for found in [{}, *objects]]
    fields = pl.read_ndjson("\n".join(lines).encode(errors="replace"), schema=schema)
    return fields[1:], pl.Series([found is None for found in objects], dtype=pl.Boolean)


def _conformed(value: object, shape: Shape) -> object:
    if isinstance(shape, dict):
        found = _object(value)
        return (
            None
            if found is None
            else {key: _conformed(found.get(key), inner) for key, inner in shape.items()}
        )
    if shape:
        return [_conformed(item, shape[0]) for item in value] if isinstance(value, list) else None
    if isinstance(value, float):
        return value if abs(value) < 1e300 else None
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
