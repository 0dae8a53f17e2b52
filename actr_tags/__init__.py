"""ACT-R memory models of how people reuse tags."""

import lazy_loader

from actr_tags.printing import print_any_character as _print_any_character

__version__ = "0.1.0"

# The public names are listed in __init__.pyi, and are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_print_any_character()
