"""rocpr in scikit-learn workflows: drop-in metrics, scorers, evaluating estimators, and logistic regression.

The public names are listed in ``__init__.pyi``. Only the scorers and the functions of estimators need scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
