"""A new association rule, in the place of Jaccard's in the thesis' BLL_AC."""

import attrs
import numpy as np

import actr_tags as at


@attrs.frozen
class Cosine(at.Association):
    """The cosine between the sets of episodes that hold the cue and the chunk."""

    def __call__(
        self, both: at.Floats, n_cue: at.Floats, n_chunk: at.Floats, total: at.Floats
    ) -> at.Floats:
        return both / np.sqrt(n_cue * n_chunk)


model = at.log(at.softmax(at.BaseLevel(offset=1)) + at.Spreading(Cosine()))
