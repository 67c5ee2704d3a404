"""The exhibits of one validation, as they see one another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.scope import Scope
from riskrank.settings import Settings
from riskrank.targets import TARGETS, Target

Kind = TypeVar("Kind", bound=Exhibit)


@dataclass
class Result:
    scope: Scope
    models: tuple[str, ...]
    """The champion first."""
    kinds: Sequence[type[Exhibit]]
    """The exhibits that apply, in the order of a report."""
    make: Callable[[type[Exhibit]], Exhibit]
    """Computes or reads an exhibit, which is blank if it does not apply."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of the others was left out."""
    findings: list[Finding] = field(default_factory=list)
    checks_passed: list[Finding] = field(default_factory=list)
    _made: dict[type[Exhibit], Exhibit] = field(default_factory=dict)

    def __getitem__(self, kind: type[Kind]) -> Kind:
        if kind not in self._made:
            self._made[kind] = self.make(kind)
        return cast(Kind, self._made[kind])

    def __contains__(self, kind: type[Exhibit]) -> bool:
        return kind in self.kinds

    def exhibits(self, but: Sequence[type[Exhibit]] = ()) -> Iterator[Exhibit]:
        return (self[kind] for kind in self.kinds if kind not in but)

    def counterpart(self, model: str) -> str:
        """What a later model is compared with in this result: its namesake, or else the champion."""
        return model if model in self.models else self.champion

    @property
    def champion(self) -> str:
        return self.models[0]

    @property
    def target(self) -> Target:
        return TARGETS[self.scope.target]

    @cached_property
    def settings(self) -> Settings:
        return Settings.from_stored(self.scope.settings)

    @property
    def ranking(self) -> str:
        """The name of the measure that ranking is judged on."""
        return self.scope.basis.ranking

    @property
    def ranking_words(self) -> str:
        """That measure, in a sentence."""
        return "accuracy ratio" if self.target.is_events else self.scope.definitions[self.ranking].label

    @property
    def has_grouped_rows(self) -> bool:
        return self.scope.basis.rows in ("groups", "unclear")
