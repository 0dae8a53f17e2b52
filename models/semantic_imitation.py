"""People imitate what a resource's tags mean, in words of their own: Fu et al. (2010)."""

import attrs
import numpy as np

import actr_tags as at

TAG_CLOUD = at.share(at.Frequency("resource"))


@attrs.frozen
class Gist(at.Term):
    """The user's posts stand for topics. Each lends its tags its match to the tags in view."""

    in_view: at.Model = TAG_CLOUD
    sharpness: float = at.parameter(2.0, low=0.2, high=8)
    unused = 0.0

    def __call__(self, traces: at.Traces) -> at.Floats:
        posts = traces.posts(100)
        match = posts.of_tags(traces.values_of(self.in_view)) / np.sqrt(posts.size)
        return posts.total(match**self.sharpness)


model = at.log(at.Mix(at.softmax(at.BaseLevel(offset=1)), at.share(Gist()), beta=0.5))
