"""The report that an auditor reads, and its plots.

The names are in ``__init__.pyi``. They load on first use, so that a record can be put in words
without Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
