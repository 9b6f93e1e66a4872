"""PyMC step methods for vsLDA. Names load on first use: the kernels alone need no PyMC."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
