"""vsLDA: a topic model that also infers which words of the vocabulary are informative.

Names load on first use, so that the command line starts without importing PyMC.
"""

import lazy_loader

from vslda_ppl.caches import replace_read_only_home

replace_read_only_home()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
