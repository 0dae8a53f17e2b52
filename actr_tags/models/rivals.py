"""Rival laws of memory, to compare with `bll`. They count posts in place of texts."""

from actr_tags.memory.terms.base_level import BaseLevel, Spacing
from actr_tags.memory.terms.decay import Exponential
from actr_tags.memory.terms.rivals import AMPE, GPE, PPE

TABLE = {
    "exponential": ("exponential decay", BaseLevel(Exponential(), clock="events")),
    "gpe": ("count and latest use (GPE)", GPE(clock="events")),
    "ppe": ("count, recency and spacing (PPE)", PPE(clock="events")),
    "ampe": ("count, currency and span (AMPE)", AMPE(clock="events")),
    "spacing": ("base level with spacing", Spacing(offset=1.0)),
}
