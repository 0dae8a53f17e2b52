"""Resource recommenders: what a user will bookmark next."""

from actr_tags.models.resources.collaborative import Collaborative, ContentBased
from actr_tags.models.resources.impersonal import MostPopular, Random
from actr_tags.models.resources.model import ResourceModel
from actr_tags.models.resources.sustain import Sustain
from actr_tags.models.resources.weighted import Cirtt, Huang, Zheng

__all__ = ["TABLE", "ResourceModel"]

TABLE: dict[str, tuple[str, ResourceModel]] = {
    "mp": ("the resources with the most posts", MostPopular()),
    "random": ("any resources, at random", Random()),
    "cf": ("the resources of similar users", Collaborative()),
    "cb": ("the resources whose tags are most like the user's", ContentBased()),
    "cirtt": ("cf, reranked by likeness to the user's resources and by base level", Cirtt()),
    "zheng": ("cf on ratings made of tag shares and recency", Zheng()),
    "huang": ("cf on TF-IDF of tags, reranked by likeness to the user's resources", Huang()),
    "sustain": ("the resources that fit the user's learnt categories of topics", Sustain()),
    "sustain+cf": ("sustain mixed with cf", Sustain(cf_weight=0.5)),
}
