"""What analysts and raters send, by form or as JSON, and the limits on it."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from taskmine.errors import InputError
from taskmine.mining.methods import METHODS
from taskmine.store.tables.base import LARGEST_ID
from taskmine.web.schemas import Body

# Raters see every pattern as a set, so a ranking of sequences would be judged on something it did not say.
COMPARABLE = [name for name, method in METHODS.items() if not method.ordered]
LONGEST_NAME = 200
LONGEST_REASON = 5_000
MOST_RATERS = 1_000

INSTRUCTIONS = (
    "You will see groups of operations from a log, one at a time, with sessions in which people used them."
    "\n\nLook through the sessions, then say whether the group is one task: something that a person sets "
    "out to do. There are no wrong answers."
)

Name = Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(lambda text: " ".join(text.split()))]
Instructions = Annotated[str, Field(max_length=10_000)]


class Design(Body):
    """The defaults are the paper's design, with the task list as a third ranking."""

    methods: list[Annotated[str, Field(json_schema_extra={"enum": list(COMPARABLE)})]] = Field(
        default=["cohesion", "cohesive-itemsets", "tasks"], description="The rankings to compare."
    )
    k: int = Field(
        default=16, ge=1, le=100, description="How many patterns to take from the top of each ranking."
    )
    controls: int = Field(
        default=10, ge=0, le=100, description="How many other frequent itemsets to draw at random."
    )
    sessions_to_see: int = Field(
        default=10, ge=1, le=50, description="How many sessions each pattern opens with."
    )
    seed: int = Field(
        default=1, ge=0, le=LARGEST_ID, description="Decides controls, sessions and raters' orders."
    )
    title: Name = Field(default="", description="Raters see it. Left empty, it names the dataset.")
    instructions: Instructions = INSTRUCTIONS

    @field_validator("methods")
    @classmethod
    def _comparable(cls, methods: list[str]) -> list[str]:
        if not methods or not set(methods) <= set(COMPARABLE):
            raise InputError(f"Choose one or more rankings of sets to compare: {', '.join(COMPARABLE)}.")
        return list(dict.fromkeys(methods))


class DesignForm(Design):
    # A form sends nothing when no box is ticked.
    methods: list[str] = Field(default=[], validate_default=True)


class NewStudy(Design):
    run_id: int


class StudyChanges(Body):
    """What is left out stays as it is."""

    title: Name | None = None
    instructions: Instructions | None = None
    closed: bool | None = None


class Invitations(Body):
    names: list[Name] = Field(min_length=1, max_length=MOST_RATERS, description="One link is made for each.")


class TaskName(Body):
    name: Name


class NewAnswer(Body):
    """It replaces the rater's last answer to this pattern. Text that is left out stays as it was."""

    value: int | None = Field(
        default=None, ge=1, le=5, description="1 is surely not a task, and 5 surely is."
    )
    skipped: bool = False
    description: Name | None = Field(default=None, description="The task, in a few words.")
    reason: str | None = Field(default=None, max_length=LONGEST_REASON)
    sessions_seen: int | None = Field(
        default=None, ge=0, le=LARGEST_ID, description="The most reported is kept."
    )

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if self.skipped and self.value:
            raise InputError("A pattern is either rated or skipped.")
        return self
