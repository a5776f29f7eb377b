"""The estimators that the theory and the default model need.

The public names are in ``__init__.pyi``. They load on first use: reading a file needs
``models.identifiers``, but not scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
