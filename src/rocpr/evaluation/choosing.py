"""An evaluation's methods for choosing a threshold."""

from rocpr.evaluation.core import Core


class Choosing(Core):
    """Choosing a threshold."""
