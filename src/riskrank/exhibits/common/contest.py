"""The decision between two models, from their paired differences and their levels."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from scipy.special import ndtri

from riskrank.exhibits.common.findings import in_words
from riskrank.portfolio import thresholds
from riskrank.records import Difference, Value

Code = Literal[
    "better",
    "worse",
    "better_pooled",
    "worse_pooled",
    "ranks_better",
    "ranks_worse",
    "ranks_better_off_level",
    "ranks_worse_better_level",
    "mixed",
    "cannot_tell",
]
Decision = tuple[Code, str]
_POWER = 0.8
_ASSUMPTION = "That assumes that risk changes how often large losses occur, and not their mean size."


class Lead(NamedTuple):
    """One model's measure minus the other's."""

    words: str
    difference: Difference
    p: Value
    """Adjusted for the number of challengers."""

    def clear_sign(self, threshold: thresholds.Threshold = thresholds.CLEAR_DIFFERENCE) -> int:
        if self.difference.value is None or self.p is None or self.p >= threshold.alpha:
            return 0
        return 1 if self.difference.value > 0 else -1

    def __str__(self) -> str:
        return f"{self.words} {in_words(self.difference, sign='+' if self.difference.value is not None else '')}"

    def allowance(self) -> str:
        """For a lead that is not clear, but would be for a lone challenger."""
        return (
            ", after allowing for the number of challengers" if self._replace(p=self.difference.p).clear_sign() else ""
        )

    def reach(self) -> str:
        """The gap that a book like this one would show four times in five."""
        low, high = self.difference.low, self.difference.high
        if low is None or high is None or low == high:
            return ""
        gap = (high - low) / 2 * (1 + ndtri(_POWER) / ndtri(0.975))
        return f" This book could have shown a gap of about {gap:.2g} in {self.words}."


@dataclass(frozen=True)
class Contest:
    """In what follows, a sign is 1 where ``model`` clearly leads, -1 where ``against`` does, or else 0."""

    model: str
    against: str
    gini: Lead
    pooled: Lead | None
    fit: Lead
    fit_as_given: Value
    """The difference in score on the pooled or capped losses, with no prediction rescaled."""
    ratios: Mapping[str, float]
    """Each model's A/E, or 0."""
    off_level: Collection[str]
    is_capped: bool = False
    size_trend: float = 0.0
    """How far the pooled losses are larger where ``model`` ranks higher than the other, in standard errors."""

    def decide(self) -> Decision:
        if self.gini.p is None and self.fit.p is None:
            return self._undecided(f"cannot be tested. {str(self.gini.difference.reason).removesuffix('.')}.")
        observed = self._ranks or self._fits
        if observed and observed == -self._pooled:
            return "mixed", (
                f"The observed losses favour {self._leader}, and the pooled ones {self._other} ({self.pooled}), "
                "so the largest losses decide and neither wins."
            )
        if self._ranks:
            return self._on_ranking(self.gini, self.fit.difference.value)
        if self._fits:
            return self._on_fit()
        if self.pooled and self._pooled:
            code, message = self._on_ranking(self.pooled, self.fit_as_given)
            observed_words = f"The losses as observed cannot tell ({self.gini}){self.gini.allowance()}."
            return code, f"{message} {_ASSUMPTION}{self._doubt()} {observed_words}"
        if self._level:
            return self._on_level()
        also = "" if self.fit.difference.value is None else f" or in {self.fit.words}"
        deciding = self.pooled or self.gini
        also += deciding.allowance() or self.gini.allowance()
        gaps = f"{self.gini}; {self.pooled}" if self.pooled else self.gini
        return self._undecided(f"do not clearly differ in ranking ({gaps}){also}.{deciding.reach()}")

    def _on_ranking(self, gini: Lead, fit: Value) -> Decision:
        """A clear lead in ranking wins only if level and fit do not speak against it."""
        direction, is_pooled = "better" if self._sign > 0 else "worse", gini is self.pooled
        once = " once the large losses are pooled" if is_pooled else ""
        lead = f"{self.model} ranks {direction} than {self.against}{once} ({gini})"
        is_outweighed = self._other not in self.off_level or self._sign in (-self._level, -self._fits)
        if self._leader in self.off_level and is_outweighed:
            code: Code = "ranks_better_off_level" if self._sign > 0 else "ranks_worse_better_level"
            return code, f"{lead}, but {self._fault(self._leader)}."
        if fit is None:
            code = "ranks_better" if self._sign > 0 else "ranks_worse"
            return code, f"{lead}. Their {self.fit.words} cannot be compared, so that speaks of ranking alone."
        change = f"its {self.fit.words} is {'lower' if fit < 0 else 'higher'}"
        if fit * self._sign >= 0:
            return "mixed", f"{lead} but {change} ({self._levels()}), so neither wins."
        if is_pooled:
            code = "better_pooled" if self._sign > 0 else "worse_pooled"
            return code, f"{self.model} is {direction} than {self.against}{once} ({gini})."
        doubt = "" if self.fit.clear_sign() else ", though not clearly"
        return self._decided(f"it ranks {direction} ({gini}) and {change}{doubt}")

    def _on_fit(self) -> Decision:
        if self._fits == -self._level:
            lead = f"{self._leader} has the lower {self.fit.words}, but {self._fault(self._leader)}"
            return "mixed", f"{lead}, and neither clearly ranks better ({self.gini})."
        change = f"its {self.fit.words} is clearly {'lower' if self._fits > 0 else 'higher'}"
        return self._decided(f"{change}, though their ranking is not clearly different ({self.gini})")

    def _on_level(self) -> Decision:
        if self._leader in self.off_level:
            faults = f"{self._fault(self.model)}, and {self._fault(self.against)}"
            return "mixed", f"{self.model} and {self.against} rank alike ({self.gini}), but {faults}."
        return self._decided(f"they rank alike ({self.gini}), but {self._fault(self._other)}")

    def _decided(self, evidence: str) -> Decision:
        """Under a cap the score is of rescaled predictions, so the winner must also fit better as it was given."""
        code: Code = "better" if self._sign > 0 else "worse"
        fit = self.fit_as_given if self.is_capped else self.fit.difference.value
        if fit is not None and fit * self._sign > 0:
            ahead = f"{self._leader} is ahead {'on capped losses' if self.is_capped else 'in level'} ({self.gini})"
            return "mixed", f"{ahead}, but its predictions, as given, fit worse ({self._levels()}), so neither wins."
        return code, f"{self.model} is {code} than {self.against}{' on capped losses' * self.is_capped}: {evidence}."

    def _undecided(self, reason: str) -> Decision:
        return "cannot_tell", f"We cannot tell them apart: {self.model} and {self.against} {reason}"

    def _fault(self, model: str) -> str:
        ratio = self.ratios[model]
        return f"the predictions of {model} are too {'low' if ratio > 1 else 'high'} (A/E {ratio:.2f})"

    def _levels(self) -> str:
        return f"A/E {self.ratios[self.model]:.2f} for {self.model}, {self.ratios[self.against]:.2f} for {self.against}"

    def _doubt(self) -> str:
        if abs(self.size_trend) <= thresholds.SIZE_TREND:
            return ""
        favoured = self.model if self.size_trend > 0 else self.against
        return f" Here that is in doubt: they are larger where {favoured} sees the more risk."

    @property
    def _ranks(self) -> int:
        return self.gini.clear_sign()

    @property
    def _pooled(self) -> int:
        return self.pooled.clear_sign() if self.pooled else 0

    @property
    def _fits(self) -> int:
        return -self.fit.clear_sign(thresholds.CLEAR_FIT)

    @cached_property
    def _level(self) -> int:
        """One model leads if the other is clearly too high or too low, and it is itself markedly nearer to 1."""
        own, other = self.ratios[self.model], self.ratios[self.against]
        if min(own, other) <= 0:
            return 0
        lead = abs(math.log(other)) - abs(math.log(own))
        behind = self.against if lead > 0 else self.model
        if abs(lead) < thresholds.LEVEL_LEAD.least or behind not in self.off_level:
            return 0
        return 1 if lead > 0 else -1

    @property
    def _sign(self) -> int:
        return self._ranks or self._fits or self._pooled or self._level

    @property
    def _leader(self) -> str:
        return self.model if self._sign > 0 else self.against

    @property
    def _other(self) -> str:
        return self.against if self._sign > 0 else self.model
