"""Synthetic datasets with injected fraud. Every name in them is generated from word lists.

Stored test data and benchmark figures depend on the exact sequence of random draws.
"""

from wedge_core.data.samples.common import Sample
from wedge_core.data.samples.marketplace import marketplace
from wedge_core.data.samples.payments import payments

SAMPLES = {"marketplace": marketplace, "payments": payments}

__all__ = ["SAMPLES", "Sample", "marketplace", "payments"]
