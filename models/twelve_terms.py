"""A readable version of `fitted`: twelve of its kind of terms, with nearly all of its accuracy."""

import actr_tags as at

DAY = 86_400
decay = at.Parameter("decay", 0.5, low=0, high=3, spread=0.3)
offset = at.Parameter("offset", 60, low=1, high=30 * DAY, spread=DAY)
post_decay = at.Parameter("post_decay", 0.5, low=0, high=3, spread=0.3)
episode_decay = at.Parameter("episode_decay", 0.5, low=0, high=3, spread=0.3)


def log_share(term: at.Model, floor: float = 0.001) -> at.Model:
    """The logarithm of a tag's share of the term, but 0 for a tag that has none."""
    return at.log1p(at.share(term) / floor)


own, on_resource = at.above(at.Frequency()), at.log1p(at.Frequency("resource"))
like_minds = at.Episodic("resource", power=2, window=100)
breadth = at.log1p(at.Popularity("users")) - at.log1p(at.Popularity("uses"))
terms = {
    "base_level": at.log1p(at.Strength(decay, offset=offset, unit=DAY)),
    "base_level_in_posts": log_share(at.Strength(post_decay, clock="events")),
    "similar_posts": log_share(at.Episodic(decay=episode_decay, power=1, sharing=1)),
    "most_similar_post": at.Episodic(power=4, floor=0) ** 0.25,
    "imitation": on_resource,
    "imitation_of_like_minds": log_share(like_minds, 0.01),
    "imitation_of_newcomers": log_share(at.Episodic("resource", experience=0.5, window=100), 0.01),
    "similar_resources": log_share(at.SimilarMemories("resource")),
    "breadth_of_use": (1 - own) * breadth,
    "own_tag_if_coiner": own * at.Tendency("novelty"),
    "own_tag_if_imitator": own * at.Tendency("imitation"),
    "imitation_if_imitator": on_resource * at.Tendency("imitation"),
}
starts = {"base_level": 0.5, "similar_posts": 0.5, "imitation": 0.5, "similar_resources": 0.25}
shortlist = (
    at.Shortlist(at.Episodic(decay=0.5, power=1, floor=0.1) + at.Frequency() / 1000, 60)
    + at.Shortlist(at.Frequency("resource") + at.share(like_minds), 50)
    + at.Shortlist(at.SimilarMemories("resource"), 25)
    + at.Shortlist(at.SimilarMemories("own"), 10)
    + at.Shortlist(at.Popularity("users"), 15)
)
model = at.Tuned(
    shortlist
    + sum(at.Parameter(x, starts.get(x, 0), spread=0.5) * at.fixed(terms[x]) for x in terms)
)
