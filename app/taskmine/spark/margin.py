"""How far a sample may be trusted to differ from the whole log."""

import math
from dataclasses import dataclass

STANDARD_ERRORS = 3.0  # A sample falls this far short about once in 740 draws.


@dataclass(frozen=True)
class Margin:
    """For a simple random sample of sessions, drawn without replacement."""

    sampled: int
    sessions: int
    errors: float = STANDARD_ERRORS

    @property
    def share(self) -> float:
        return self.sampled / self.sessions

    def lowered(self, support: float) -> int:
        """The least support in the sample of a pattern with this support in the log.

        >>> Margin(10_000, 1_000_000).lowered(50_000), Margin(1_000, 1_000).lowered(50)
        (434, 50)
        """
        expected = support * self.sampled / self.sessions
        variance = expected * max(0, 1 - support / self.sessions) * (1 - self.share)
        return math.floor(expected - self.errors * math.sqrt(variance))

    @property
    def for_medians(self) -> float:
        """Of a set's n sessions in the sample, the search leaves out the worst, this many times √n.

        About n / 2 of them are as good as the log's median, with a standard error of √(n (1 - share)) / 2.
        """
        return self.errors * math.sqrt(1 - self.share)
