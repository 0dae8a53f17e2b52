"""Resource recommenders: what a user will bookmark next."""

from actr_tags.policies.resources.model import ResourceModel
from actr_tags.policies.resources.unpersonal import MostPopular, Random

__all__ = ["TABLE", "ResourceModel"]

TABLE: dict[str, tuple[str, ResourceModel]] = {
    "mp": ("the resources with the most posts", MostPopular()),
    "random": ("any resources, at random", Random()),
}
