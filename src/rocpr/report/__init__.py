"""One self-contained HTML page about a result."""

from rocpr.report._page import write

__all__ = ["write"]
