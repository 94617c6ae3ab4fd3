"""Ratings gathered elsewhere: a row per rater and pattern. A file goes in whole, or not at all."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from fastapi import UploadFile
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from taskmine.errors import InputError, LimitError
from taskmine.reading import ReadingOptions
from taskmine.reading.files import HEAD_BYTES, Part
from taskmine.reading.formats import open_table
from taskmine.reading.names import best_fits
from taskmine.reading.table import FAULT, LINE, UnsettledError, as_text, listed, quoted
from taskmine.spreadsheet import CONTROL, FORMULA_START
from taskmine.store.tables.base import now
from taskmine.store.tables.studies import Answer, Rater, Study, StudyPattern
from taskmine.studies import raters, service
from taskmine.studies.requests import LONGEST_NAME, LONGEST_REASON

MOST_ROWS = 100_000

# Each column's names, surest first.
_COLUMNS = {
    "rater": ("rater", "participant", "name", "user", "ratername", "raterid", "email"),
    "operations": ("operations", "itemset"),
    "pattern": ("pattern", "patternid", "patternnumber", "number"),
    "rating": ("rating", "value", "score"),
    "description": ("description",),
    "reason": ("reason", "explanation", "comment"),
    "sessions_seen": ("sessionsseen",),
    "source": ("source",),
}


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int
    unchanged: int
    new_raters: int


@dataclass(frozen=True)
class _Rating:
    line: str
    rater: str
    number: int
    value: int
    description: str
    reason: str
    sessions_seen: int | None

    def fields(self) -> dict[str, object]:
        given = {name: getattr(self, name) for name in ("value", "description", "reason", "sessions_seen")}
        return {name: value for name, value in given.items() if value not in (None, "")}


def import_ratings(db: Session, study: Study, file: UploadFile) -> Imported:
    service.must_be_open(study)
    ratings = _read(file, service.patterns_of(db, study))
    real = (Rater.study_id == study.id, Rater.source != raters.SIMULATED)
    known = {_spelling(rater.name): rater for rater in db.scalars(select(Rater).where(*real))}
    stored = {
        (each.rater_id, each.number): each for each in db.scalars(select(Answer).join(Rater).where(*real))
    }
    newcomers = {name: rating.rater for (name, _), rating in reversed(ratings.items()) if name not in known}
    raters.names_in(db, study, room_for=len(newcomers))
    for name in sorted(newcomers):
        known[name] = Rater(study_id=study.id, name=newcomers[name], source="imported")
        db.add(known[name])
    db.flush()

    fresh, changed = [], 0
    for (name, number), rating in ratings.items():
        rater = known[name]
        answer = stored.get((rater.id, number))
        if rater.source == "shared link" and not (answer and answer.value):
            # Any study has a "Visitor 1", who would be shown a namesake's answers as their own.
            raise InputError(
                f"{rating.line}: {quoted(rater.name)} joined this study by its shared link, and a file "
                "does not answer for them. If it is somebody else, give them another name."
            )
        if answer is None:
            fresh.append({"rater_id": rater.id, "number": number, **rating.fields()})
        elif rater.source != "imported" and answer.value:
            if answer.value != rating.value:
                raise InputError(
                    f"{rating.line}: {quoted(rater.name)} rated this pattern {answer.value} here, and a file "
                    "does not overrule that. If it is somebody else, give them another name."
                )
        elif any(getattr(answer, field) != value for field, value in rating.fields().items()):
            for field, value in (rating.fields() | {"skipped": False, "updated_at": now()}).items():
                setattr(answer, field, value)
            changed += 1
    if fresh:
        db.execute(insert(Answer), fresh)
    db.commit()
    return Imported(len(fresh), changed, len(ratings) - len(fresh) - changed, len(newcomers))


def _read(file: UploadFile, patterns: Sequence[StudyPattern]) -> dict[tuple[str, int], _Rating]:
    finder = _PatternFinder(patterns)
    ratings: dict[tuple[str, int], _Rating] = {}
    for line, cells in _rows(file):
        if not cells["rating"]:
            continue  # Not rated, which is not the same as a low rating.
        rating = _rating(line, cells, finder)
        first = ratings.setdefault((_spelling(rating.rater), rating.number), rating)
        if first.value != rating.value:
            raise InputError(
                f"{line}: {quoted(rating.rater)} rates this pattern twice. See {first.line.lower()}."
            )
    if not ratings:
        raise InputError("The file holds no rating.")
    return ratings


def _rows(file: UploadFile) -> Iterator[tuple[str, dict[str, str]]]:
    rows = 0
    for batch in _batches(file):
        if (rows := rows + batch.height) > MOST_ROWS:
            raise LimitError(f"A file of ratings may have at most {MOST_ROWS:,} rows.")
        fits = {
            role: best_fits([frozenset([n]) for n in names], batch.columns)
            for role, names in _COLUMNS.items()
        }
        if not (fits["rater"] and fits["rating"] and (fits["operations"] or fits["pattern"])):
            found = listed(name for name in batch.columns if not name.startswith("__"))
            raise InputError(f"The file needs the columns rater, operations and rating. It has {found}.")
        wanted = {role: names[0] for role, names in fits.items() if names} | {"line": LINE, "fault": FAULT}
        texts = {role: as_text(batch[name]) for role, name in wanted.items() if name in batch.columns}
        for values in zip(*texts.values(), strict=True):
            cells = defaultdict(str, {role: text for role, text in zip(texts, values, strict=True) if text})
            if cells["fault"]:
                raise InputError(f"Line {cells['line']}: {cells['fault']}.")
            yield f"Line {cells['line']}", cells


def _batches(file: UploadFile) -> Iterator[pl.DataFrame]:
    data = file.file.read()
    part = Part(file.filename or "The file", io.BytesIO(data), data[:HEAD_BYTES], is_on_disk=True)
    # Naming these lets the reader of logs find the header, under any title and separator.
    sought = ReadingOptions(operation=(*_COLUMNS["rater"], *_COLUMNS["rating"], "operations", "pattern"))
    try:
        table = open_table(part, sought)
        if table.format not in ("csv", "excel"):
            raise InputError(f"{part.name} is not a CSV or Excel file.")
        yield from table.batches
    except UnsettledError as error:
        # Its own message would name an option that only logs have.
        raise InputError(f"{part.name} is unclear. Save it as CSV UTF-8 or one Excel sheet.") from error


def _rating(line: str, cells: dict[str, str], finder: "_PatternFinder") -> _Rating:
    if not (value := re.fullmatch(r"([1-5])([.,]0*)?", cells["rating"])):
        raise InputError(f"{line}: a rating is a whole number from 1 to 5, not {quoted(cells['rating'])}.")
    if not cells["rater"]:
        raise InputError(f"{line} names no rater.")
    if cells["source"].casefold() == raters.SIMULATED:
        raise InputError(f"{line} is a simulated rating, and those are kept apart from real ones.")
    for column, most in (("rater", LONGEST_NAME), ("description", LONGEST_NAME), ("reason", LONGEST_REASON)):
        if len(_undisarmed(cells[column])) > most:
            raise InputError(f"{line}: the {column} is longer than the limit of {most:,} characters.")
    if not (seen := re.fullmatch(r"([0-9]{1,6})([.,]0*)?|", cells["sessions_seen"])):
        raise InputError(f"{line}: sessions_seen is a count, not {quoted(cells['sessions_seen'])}.")
    rater, description, reason = (_undisarmed(cells[name]) for name in ("rater", "description", "reason"))
    number = finder.find(line, cells["operations"], cells["pattern"])
    return _Rating(line, rater, number, int(value[1]), description, reason, int(seen[1]) if seen[1] else None)


class _PatternFinder:
    """Operations come first, since they mean the same in every study and numbers do not."""

    def __init__(self, patterns: Sequence[StudyPattern]) -> None:
        self.numbers = {str(pattern.number): pattern.number for pattern in patterns}
        self.by_words: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for pattern in patterns:
            self.by_words[_words(", ".join(pattern.operations))].append(pattern.number)

    def find(self, line: str, operations: str, pattern: str) -> int:
        number = self.numbers.get(pattern)
        fits = [number] if number and not operations else self.by_words.get(_words(operations or pattern), [])
        if not fits:
            raise InputError(f"{line}: this study has no pattern {quoted(operations or pattern, 200)}.")
        if number and number in fits:
            return number
        if len(fits) > 1:
            raise InputError(f"{line} fits patterns {fits[0]} and {fits[1]}. Say which in a column pattern.")
        return fits[0]


def _words(operations: str) -> tuple[str, ...]:
    """What stays the same however a set is written: in any order, case, brackets and separators."""
    pieces = (piece.strip(" '\"{}[]") for piece in re.split("[,;|+]", _spelling(operations)))
    return tuple(sorted(filter(None, pieces)))


def _spelling(text: str) -> str:
    return " ".join(re.sub(CONTROL, " ", unicodedata.normalize("NFKC", text)).casefold().split())


def _undisarmed(text: str) -> str:
    """Without the apostrophes that our own CSV puts before formulas."""
    return re.sub(FORMULA_START.replace("(^|;)", "(^|;)'"), r"\1\2", text)
