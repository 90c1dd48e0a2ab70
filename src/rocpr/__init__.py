"""Exact, fast ROC and precision-recall analysis.

The public names are listed in ``__init__.pyi``, and each is imported on first use.
"""

import lazy_loader

from rocpr._base import forks  # noqa: F401 (it must be watching before any fork

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
