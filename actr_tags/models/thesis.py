"""The memory models of Kowald (2017), as TagRec computed them for the published tables.

Each activation is the logarithm of the thesis' score. That changes no ranking, and puts every
model on the scale on which ACT-R's noise and threshold act.
"""

import attrs
import numpy as np

from actr_tags.arrays import offsets_of
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Function
from actr_tags.memory.mixtures import Mix, log, share, softmax
from actr_tags.memory.requests import EVERYONE, OWN, Requests
from actr_tags.memory.terms.association import Jaccard
from actr_tags.memory.terms.base_level import BaseLevel, Recency
from actr_tags.memory.terms.counts import Frequency
from actr_tags.memory.terms.spreading import Spreading


@attrs.frozen(repr=False)
class Cued(Function):
    """Spreading activation on its own, as TagRec ranks it for AC_u.

    With no cue there are no candidates. If the cues bring nothing to mind, the tags come in order
    of first use: the candidates are reversed, since a tie goes to the later one.
    """

    compares = True

    def scores(self, requests: Requests) -> Scores:
        candidates, values, rest = self.of.cached_scores(requests)
        offsets, request = candidates.offsets, candidates.request
        position = np.arange(len(candidates))
        mirrored = offsets[request] + offsets[request + 1] - 1 - position
        order = np.where(candidates.across(np.maximum, abs(values)) > 0, position, mirrored)
        cued = np.bincount(requests.cues("episodes").request, minlength=len(offsets) - 1) > 0
        order = order[cued[request]]
        kept = Candidates(offsets_of(candidates.sizes * cued), candidates.chunk[order])
        return Scores(kept, values[order], rest)


_base_level = BaseLevel(decay=0.5, offset=1.0)
_context = Spreading(Jaccard())
BLL_AC = softmax(_base_level) + 1.0 * _context
_imitation = share(Frequency(RESOURCE))

TABLE = {
    "mp": ("everyone's counts", log(Frequency(EVERYONE))),
    "mp_u": ("the user's counts", log(Frequency(OWN))),
    "mp_r": ("the resource's counts", log(Frequency(RESOURCE))),
    "mp_ur": (
        "the user's and the resource's counts",
        log(Mix(softmax(Frequency(OWN)), softmax(Frequency(RESOURCE)))),
    ),
    "mr_u": ("the user's latest use", Recency(clock="events")),
    "ac_u": ("spreading from the resource's tags", log(Cued(_context))),
    "bll": ("base level", _base_level),
    "bll_ac": ("base level and spreading", log(BLL_AC)),
    "bll+mp_r": ("bll mixed with mp_r", log(Mix(softmax(_base_level), _imitation))),
    "bll_ac+mp_r": ("bll_ac mixed with mp_r", log(Mix(share(BLL_AC), _imitation))),
}
