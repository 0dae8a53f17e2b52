"""Every figure, as a function that draws on Matplotlib axes and returns them.

`precision_recall` and `accuracy_over_time` take `Results`, `forgetting` fits, `individuals` a
`UserFits`, `activation` a memory, and the others an `Analysis`.
"""

from actr_tags.report.accuracy import accuracy_over_time, precision_recall
from actr_tags.report.activation import activation
from actr_tags.report.curves import (
    burstiness,
    decay_law,
    frequency,
    heaps,
    individual_recency,
    kl,
    last_post_context,
    last_post_frequency,
    last_post_recency,
    need_frequency,
    need_recency,
    rbo,
    recency,
    reuse_lags,
    social_recency,
    spacing,
    usage_types,
    user_types,
    zipf,
)
from actr_tags.report.fits import forgetting, individuals

__all__ = [
    "accuracy_over_time",
    "activation",
    "burstiness",
    "decay_law",
    "forgetting",
    "frequency",
    "heaps",
    "individual_recency",
    "individuals",
    "kl",
    "last_post_context",
    "last_post_frequency",
    "last_post_recency",
    "need_frequency",
    "need_recency",
    "precision_recall",
    "rbo",
    "recency",
    "reuse_lags",
    "social_recency",
    "spacing",
    "usage_types",
    "user_types",
    "zipf",
]
