"""Users' files as columns: parsed, or refused with the cause and the fix.

The public names are in ``__init__.pyi``. They load on first use, so that the command line can offer
``ReadOptions`` without loading pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
