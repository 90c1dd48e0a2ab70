"""Showing results as text, Markdown and HTML. In each, users' text stays text."""

import math
import re
import textwrap
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

WIDTH = 100


def printable(text: object) -> str:
    r"""Text with its control characters spelled out, so that it cannot steer a terminal.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def number(value: float | None, digits: int = 3) -> str:
    """Three decimals, or more where fewer would show a small value as 0 or a near miss as 1.

    >>> number(0.86912), number(0.0001234), number(0.99996), number(1234.5), number(float("nan"))
    ('0.869', '0.00012', '0.99996', '1,234', 'undefined')
    """
    if value is None or math.isnan(value):
        return "undefined"
    size = abs(value)
    if size >= 1e15 or 0 < size < 1e-7:
        return f"{value:.2g}"
    if size >= 1000:
        return f"{value:,.0f}"
    if 0 < size < 1:
        digits = max(digits, 1 - math.floor(math.log10(size)))
        while digits < 9 and round(size, digits) == 1:
            digits += 1
    return f"{value:.{digits}f}"


def span(low: float, high: float, form: Callable[[float], str] = number, missing: str = "no interval") -> str:
    """
    >>> span(0.25, 0.5), span(math.nan, math.nan)
    ('0.250 to 0.500', 'no interval')
    """
    return missing if math.isnan(low) else f"{form(low)} to {form(high)}"


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value)


def count(value: float) -> str:
    """
    >>> count(12000), count(12.345), count(0.01234)
    ('12,000', '12.3', '0.012')
    """
    if 0 < value < 1 or not value < 1e15:
        return number(value)
    return f"{value:,.1f}".removesuffix(".0") if value < 1000 else f"{value:,.0f}"


def percent(share: float) -> str:
    """
    >>> percent(0.014), percent(0.5), percent(0.000213), percent(0.99996)
    ('1.4%', '50%', '0.021%', '99.996%')
    """
    if math.isnan(share):
        return "undefined"
    nearest_end = min(share, 1 - share) * 100
    digits = 1 if nearest_end <= 0 else min(max(1, 1 - math.floor(math.log10(nearest_end))), 9)
    return f"{share * 100:.{digits}f}".rstrip("0").rstrip(".") + "%"


def pvalue(value: float) -> str:
    """
    >>> pvalue(0.16429), pvalue(3e-9)
    ('0.164', '<0.0001')
    """
    return "<0.0001" if value < 1e-4 else number(value)


def p_equals(value: float) -> str:
    return f"p = {pvalue(value)}".replace("= <", "< ")


class TextTable(NamedTuple):
    """A small table of text. The first `left` columns are aligned left, and the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1

    def text(self) -> str:
        lines = [[printable(cell) for cell in line] for line in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

        def laid_out(line: list[str]) -> str:
            cells = (f"{cell:{'<' if k < self.left else '>'}{widths[k]}}" for k, cell in enumerate(line))
            return "   ".join(cells).rstrip()

        return "\n".join(laid_out(line) for line in lines if any(line))

    def markdown(self) -> str:
        rule = [":--" if k < self.left else "--:" for k in range(len(self.header))]
        header, *rows = ([_inert(cell) for cell in line] for line in (self.header, *self.rows))
        return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))

    def html(self) -> str:
        def line(cells: Sequence[str], scope: str) -> str:
            def cell(k: int, text: str) -> str:
                tag, role = ("td", "") if k and scope == "row" else ("th", f' scope="{scope}"')
                side = ' style="text-align:left"' * (k < self.left)  # notebooks and the report align the rest right
                return f"<{tag}{role}{side}>{escape(printable(text))}</{tag}>"

            return f"<tr>{''.join(cell(*each) for each in enumerate(cells))}</tr>"

        body = "".join(line(row, "row") for row in self.rows)
        return f'<table class="grid"><thead>{line(self.header, "col")}</thead><tbody>{body}</tbody></table>'


Block = str | TextTable
"""A paragraph or a table."""


def _inert(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~$&#!@]|:(?=//)|(?<=www)\.)", r"\\\1", printable(text))


def as_text(blocks: Sequence[Block]) -> str:
    def wrapped(paragraph: str) -> str:
        return textwrap.fill(printable(paragraph), WIDTH, break_long_words=False, break_on_hyphens=False)

    return "\n\n".join(wrapped(block) if isinstance(block, str) else block.text() for block in blocks if block)


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_inert(block) if isinstance(block, str) else block.markdown() for block in blocks if block)


def as_html(blocks: Sequence[Block]) -> str:
    parts = (f"<p>{escape(block)}</p>" if isinstance(block, str) else block.html() for block in blocks if block)
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'  # or a notebook typesets $x$


class Shown:
    """A result that prints as text and shows as tables in a notebook."""

    def blocks(self) -> list[Block]:
        """The paragraphs and tables that make up the result."""
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
