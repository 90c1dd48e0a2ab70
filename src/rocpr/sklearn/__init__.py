"""rocpr in scikit-learn workflows: drop-in metrics, scorers, evaluating estimators, and logistic regression.

The public names are listed in ``__init__.pyi``. The six metrics do not need scikit-learn; the rest do.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
