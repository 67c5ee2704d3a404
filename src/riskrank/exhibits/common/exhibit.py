"""What an exhibit is."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Self, TypeVar

from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.tables import ResultTable
from riskrank.inference.measure import Jobs, Measure
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Record
from riskrank.report.blocks import Block, Section

if TYPE_CHECKING:
    from riskrank.exhibits.common.result import Result
    from riskrank.exhibits.common.view import View

Item = TypeVar("Item")
PER_MODEL = "per model"
PerModel = Annotated[dict[str, Item], PER_MODEL]
"""By the name of each model that has it. In JSON it stands under ``models``, and any other field at the top."""


class Need(NamedTuple):
    is_met: Callable[[Portfolio], object]
    otherwise: str
    """Why the exhibit is left out."""


OUTCOME = Need(lambda portfolio: portfolio.book.has_outcome, "No outcome is known yet.")
EVENTS = Need(lambda portfolio: portfolio.target.is_events, "The target is not an event.")
MONEY = Need(lambda portfolio: portfolio.target.is_money, "The target is not an amount of money.")
RATES = Need(lambda portfolio: portfolio.rated_models, "No model states a rate or a probability.")
CHALLENGER = Need(lambda portfolio: len(portfolio.models) > 1, "There is only one model.")
BASELINE = Need(lambda portfolio: portfolio.baseline, "No --baseline was given.")


class Exhibit(Record):
    """Its fields are its frozen result, and their names are keys of the JSON.

    Only ``takes`` and ``compute`` see rows. The rest work from the stored figures, so they serve a loaded result too.
    """

    needs: ClassVar[tuple[Need, ...]] = (OUTCOME,)

    @classmethod
    def key(cls) -> str:
        return re.sub("(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        """What it takes from a model's order or, for None, from the order by outcome."""
        return {}

    @classmethod
    def more_measures(cls, portfolio: Portfolio) -> Sequence[Measure]:
        """Those that it needs of the whole portfolio, beyond the ones that are reported anyway."""
        return ()

    @classmethod
    def compute(cls, portfolio: Portfolio, result: "Result") -> Self:
        """It may read any other exhibit as ``result[Other]``."""
        raise NotImplementedError

    def findings(self, result: "Result") -> Iterable[Finding]:
        """Both those raised and the checks that passed."""
        return ()

    def sentence(self, result: "Result") -> str | None:
        """What it adds to the verdict."""
        return None

    def sections(self, view: "View") -> Iterable[Section]:
        """Sections of one title are joined, and empty ones left out."""
        return ()

    def front(self, view: "View") -> Iterable[Block]:
        """What it puts on the first page."""
        return ()

    def tables(self, view: "View") -> Mapping[str, ResultTable]:
        """Everything that its sections show, in long form. Tables of one name are joined."""
        return {}
