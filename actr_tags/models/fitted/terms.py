"""The activation of `fitted`: a weighted sum of memory terms over a shortlist of tags.

Each line uses only the public model language. docs/fitted.md says what the terms are for.
"""

from __future__ import annotations

from typing import Any

from actr_tags.memory.algebra import above, log1p, sqrt
from actr_tags.memory.expressions import Expression, fixed
from actr_tags.memory.json_codec import MIGRATIONS
from actr_tags.memory.mixtures import share
from actr_tags.memory.parameters import Parameter
from actr_tags.memory.shortlists import IfPresent, Shortlist
from actr_tags.memory.terms.base_level import Strength
from actr_tags.memory.terms.counts import Frequency
from actr_tags.memory.terms.decay import Exponential
from actr_tags.memory.terms.past_episodes import Lately
from actr_tags.models.similarity import Episodic, Popularity, SimilarMemories
from actr_tags.models.text_matches import TextMatch
from actr_tags.models.traits import Borrowed, PostCount, Tendency

HOUR, DAY = 3600.0, 86_400.0
_STARTS = {"pooled": 1.0, "words_similar": 0.5, "words_associated": 0.5, "words_name": 0.5}


def lift(shares: Expression, floor: float = 1e-3) -> Expression:
    """Return ln(1 + share / floor), which is like the logarithm of a share but 0 at 0."""
    return log1p(shares / floor)


def weighted(**terms: Expression) -> Any:
    """Sum the terms, each times a weight named after it. A name starts with the term's group."""
    groups = {name: name.partition("_")[0] for name in terms} | {"pooled": "memory_strength"}
    return sum(
        Parameter(name, _STARTS.get(name, 0.0), spread=0.5, group=groups[name]) * fixed(term)
        for name, term in terms.items()
    )


decay = Parameter("decay", 0.5, low=0, high=3, spread=0.3, role="main")
offset = Parameter("offset", 60.0, low=1, high=30 * DAY, spread=DAY)
post_decay = Parameter("post_decay", 0.5, low=0, high=3, spread=0.3)
episode_decay = Parameter("episode_decay", 0.5, low=0, high=3, spread=0.3)

# The user's own memory.
strength = fixed(Strength(decay, offset=offset, unit=DAY))
by_posts = share(fixed(Strength(post_decay, clock="events")))
episodes = share(fixed(Episodic(decay=episode_decay, power=1, sharing=1)))
own = above(Frequency())
previous_post = fixed(Lately(window=1))
novelty, imitation = fixed(Tendency("novelty")), fixed(Tendency("imitation"))
experience = log1p(PostCount())

# The resource's memory, and those of similar resources and users.
on_resource = above(Frequency("resource"))
resource_count = log1p(Frequency("resource"))
like_minds = share(fixed(Episodic("resource", power=2, window=100)))
associated, peers = SimilarMemories("resource"), SimilarMemories("own")

# Everyone's memory.
users = fixed(Popularity("users"))
log_users, log_uses = log1p(users), log1p(fixed(Popularity("uses")))
one_user = above(users) * (1 - above(users, 1))
agreement = log_uses - log1p(fixed(Popularity("resources")))

shortlist = (
    Shortlist(Episodic(decay=0.5, power=1, floor=0.1) + Frequency() / 1000, 60)
    + Shortlist(Frequency("resource") + like_minds, 50)
    + Shortlist(associated, 25)
    + Shortlist(peers, 10)
    + Shortlist(Popularity("users"), 15)
)
memory = weighted(
    pooled=lift((share(strength) + episodes + 2 * like_minds + associated) / 5),
    own_base_level=sqrt(share(strength)),
    own_freshness=log1p(strength),
    own_by_posts=lift(by_posts),
    own_and_on_resource=on_resource * lift(by_posts),
    episode=lift(episodes),
    own=own,
    own_count=log1p(Frequency()),
    own_previous_post=previous_post,
    own_previous_if_novel=previous_post * novelty,
    own_this_session=log1p(Lately(seconds=HOUR)),
    own_if_novel=own * novelty,
    own_if_experienced=own * experience,
    own_if_verbose=own * log1p(Tendency("verbosity")),
    own_if_imitator=own * imitation,
    own_borrowed=Borrowed(),
    episode_best=Episodic(power=4, floor=0) ** 0.25,
    resource=on_resource,
    resource_count=resource_count,
    resource_before=log1p(Lately("resource", window=100)),
    resource_share=lift(share(Frequency("resource")), 0.01),
    resource_recency=lift(
        share(Episodic("resource", decay=0.5, clock="seconds", offset=DAY, window=100)), 0.01
    ),
    resource_like_minds=lift(like_minds, 0.01),
    resource_newcomers=lift(share(Episodic("resource", experience=0.5, window=100)), 0.01),
    resource_sparing=lift(share(Episodic("resource", sharing=1, window=100)), 0.01),
    resource_if_imitator=on_resource * imitation,
    resource_count_if_imitator=resource_count * imitation,
    association=lift(associated),
    association_on_resource=on_resource * lift(associated),
    association_peers=lift(peers),
    association_peers_own=own * lift(peers),
    popularity=log_users,
    popularity_squared=log_users**2 / 4,
    popularity_one_user=one_user,
    popularity_hers_alone=own * one_user,
    popularity_own=own * log_users,
    popularity_if_conformist=log_users * Tendency("conformity") / 4,
    popularity_if_experienced=log_users * experience / 4,
    popularity_if_well_tagged=log_users * log1p(PostCount("resource")) / 4,
    popularity_this_month=log1p(Popularity(seconds=30 * DAY)),
    popularity_this_year=log1p(Popularity(seconds=365 * DAY)),
    popularity_uses=log_uses,
    popularity_uses_own=own * log_uses,
    popularity_agreement=agreement,
    popularity_agreement_on_resource=on_resource * agreement,
)

# For data with text.
half_a_day = Exponential(1 / (12 * HOUR))
trend = share(fixed(Strength(0.7, of="everyone", offset=HOUR, window=300)))
words = (
    Shortlist(TextMatch("similar"), 20)
    + Shortlist(TextMatch("associated"), 15)
    + Shortlist(TextMatch("name"), 10)
    + Shortlist(trend, 10)
) + weighted(
    words_similar=lift(TextMatch("similar")),
    words_similar_share=lift(TextMatch("similar_share"), 0.01),
    words_closest=5 * TextMatch("closest"),
    words_similar_lately=lift(TextMatch("similar_lately")),
    words_her_similar=lift(TextMatch("own_similar")),
    words_her_similar_lately=lift(TextMatch("own_similar_lately")),
    words_associated=lift(TextMatch("associated")),
    words_telling=3 * TextMatch("telling") ** 0.25,
    words_name=2 * above(TextMatch("name"), 0.99),
    words_name_part=2 * TextMatch("name"),
    words_name_in_title=2 * TextMatch("name_in_title"),
    words_own=own * lift(TextMatch("associated")),
    popularity_trend=lift(trend),
    popularity_today=log1p(Strength(half_a_day, of="everyone", window=300)),
)

# For data with a network.
feed = share(fixed(Strength(0.7, of="followees", offset=HOUR / 10, window=200)))
social = Shortlist(feed, 15) + weighted(
    social=lift(feed),
    social_today=log1p(Strength(half_a_day, of="followees", window=200)),
    social_count=log1p(Strength(0.0, of="followees", window=200)),
    social_own=own * lift(feed),
)

ACTIVATION: Expression = (
    shortlist + memory + IfPresent(words, "text") + IfPresent(social, "followees")
)


def from_version_1(weights: Any, words: Any, social: Any, **decays: float) -> Expression:
    """Rebuild `fitted` from a saved file of version 1, which holds only its values, in groups."""
    present = ["text"] * bool(words) + ["followees"] * bool(social)
    return ACTIVATION.suited(present).with_parameters(
        weights | (words or {}) | (social or {}) | decays
    )


MIGRATIONS.update(Additive=from_version_1, Weights=dict, WordWeights=dict, SocialWeights=dict)
