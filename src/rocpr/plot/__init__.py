"""Figures on Matplotlib, and curves in the terminal.

The public names are listed in ``__init__.pyi``. Each function returns its axes, and changes no global style.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
