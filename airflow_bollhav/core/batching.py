"""The time that a model answers for, and how it is cut into intervals."""

from dataclasses import field
from datetime import UTC, datetime
from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.cron import CronText
from airflow_bollhav.core.declaration import CHECKED, Declaration
from airflow_bollhav.core.grid import MAX_INTERVALS
from airflow_bollhav.core.times import Zone
from airflow_bollhav.errors import DefinitionError


def _aware(moment: datetime) -> datetime:
    if moment.utcoffset() is None:
        raise DefinitionError("It is naive. Give it a zone, such as tzinfo=UTC.")
    return moment


Aware = Annotated[datetime, AfterValidator(_aware)]
TickCount = Annotated[int, Field(ge=0, le=MAX_INTERVALS)]


@dataclass(frozen=True, config=CHECKED)
class Contract(Declaration):
    """The range that a model covers. `end` is exclusive, and either bound may be open."""

    begin: Aware | None = None
    end: Aware | None = None

    def __post_init__(self) -> None:
        if self.begin and self.end and self.begin.timestamp() >= self.end.timestamp():
            raise DefinitionError(
                f"Contract: begin={self.begin} is not before end={self.end}. Swap them, or move "
                "end, which is exclusive."
            )


@dataclass(frozen=True, config=CHECKED)
class ChunkFix(Declaration):
    """Only whole cells of the grid run, and changing the chunk needs the `torch` mode."""


@dataclass(frozen=True, config=CHECKED)
class ChunkFlex(Declaration):
    """Any chunk may fill the gaps, and the last piece may stop at a `floor_chunk` tick."""

    floor_chunk: CronText | None = None


@dataclass(frozen=True, config=CHECKED)
class TimeChunking(Declaration):
    """The grid: a cron `chunk` in the zone `tz`. `lookback` counts chunks."""

    chunk: CronText = "@daily"
    window: CronText | None = None
    tz: Zone = UTC
    lookback: TickCount | None = None
    flexibility: ChunkFix | ChunkFlex = field(default_factory=ChunkFix)

    _aliases: ClassVar[dict[str, str]] = {"latest_window": "window"}

    @property
    def latest_window(self) -> str | None:
        return self.window

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.flexibility, ChunkFix)


@dataclass(frozen=True, config=CHECKED)
class Batch(Declaration):
    """Load interval by interval. `size` is a hint to the reader; `retries` is per interval."""

    time: TimeChunking = field(default_factory=TimeChunking)
    size: PositiveInt = 20_000
    retries: NonNegativeInt | None = None
