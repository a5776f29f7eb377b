"""Saved runs: a folder with a certificate, and perhaps its model.

The names are in ``__init__.pyi``. They load on first use, so that saving or verifying a lone
certificate needs no scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
