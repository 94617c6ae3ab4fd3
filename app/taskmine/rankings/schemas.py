"""Comparisons and thresholds in REST."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from pydantic import Field

from taskmine.analysis.cutoff import Level
from taskmine.mining import METHODS
from taskmine.rankings.standings import Standing
from taskmine.web.schemas import Page, Reply

if TYPE_CHECKING:
    MethodName: TypeAlias = str
else:
    MethodName = Literal[tuple(METHODS)]


class ComparedPattern(Reply):
    operations: list[str]
    own: Standing = Field(description="In the ranking of this side.")
    other: Standing = Field(description="In the ranking of the other side.")
    disagreement: float = Field(description="The other rank over its own, or 0 if it can have no other rank.")


class SideReply(Reply):
    method: str
    listed: int = Field(description="The ranking's length.")
    compared: int = Field(description="How many patterns, from its top, were compared.")
    shared: int = Field(description="How many of the compared patterns the other ranking lists too.")
    patterns: Page[ComparedPattern]


class ComparisonReply(Reply):
    left: SideReply
    right: SideReply


class CountReply(Reply):
    count: int
    more: bool = Field(description="Whether counting was cut off, so that there are more than `count`.")


class CountsAtThreshold(Reply):
    share: float
    min_support: int = Field(description="The share, in sessions.")
    frequent: CountReply
    closed: CountReply
    maximal: CountReply


class ThresholdsReply(Reply):
    items: list[CountsAtThreshold]


class ScoreCurveReply(Reply):
    levels: list[Level] = Field(description="Each rank of the first 5,000 patterns, and how many share it.")
    cutoff: Level | None = Field(description="The last level before the score drops, if it clearly does.")
