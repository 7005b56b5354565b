"""Combine several users' verdicts on one account into the verdict that counts."""

from dataclasses import dataclass

from wedge_core.data.labels import Verdict
from wedge_core.store.event_log import Entry


@dataclass(frozen=True)
class VerdictConsensus:
    """The verdicts on one account.

    Attributes:
        opinions: Each user's latest verdict, oldest first.
        settlement: A lead's decision, which overrides the opinions before it.
    """

    opinions: list[Entry]
    settlement: Entry | None = None

    @property
    def effective_entries(self) -> list[Entry]:
        """The settlement, if any, and the opinions that it does not override."""
        if self.settlement is None:
            return self.opinions
        later_opinions = (o for o in self.opinions if o.revision > self.settlement.revision)
        return [self.settlement, *later_opinions]

    @property
    def is_blind(self) -> bool:
        """Whether the only verdict is hidden from colleagues and from training until a second."""
        return len(self.opinions) == 1 and not self.settlement and self.opinions[0].value["blind"]

    @property
    def is_disputed(self) -> bool:
        return len(self._definite_verdicts) > 1

    @property
    def verdict(self) -> Verdict:
        """The agreed verdict. A dispute counts as "unsure" until it is settled."""
        verdicts = self._definite_verdicts
        return verdicts.pop() if len(verdicts) == 1 else "unsure"

    @property
    def deciding_entry(self) -> Entry:
        """The earliest effective entry that equals `verdict`, or else the latest."""
        entries = self.effective_entries
        return next((e for e in entries if e.value["verdict"] == self.verdict), entries[-1])

    @property
    def _definite_verdicts(self) -> set[Verdict]:
        return {entry.value["verdict"] for entry in self.effective_entries} - {"unsure"}
