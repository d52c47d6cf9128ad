"""Keeping users' text from being run as a formula when a CSV file is opened."""

import re

# Also inside a cell: where spreadsheets expect semicolons, they split there and ignore our quotes.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]{0,64}[=+\-@]|(?<=^)[\t\r])')


def not_a_formula(value: object) -> object:
    """Text with an apostrophe before whatever could start a formula; other values as they are.

    >>> [not_a_formula(cell) for cell in ("=1+1", "red;@x", "north-east", -3)]
    ["'=1+1", "red;'@x", 'north-east', -3]
    """
    return _FORMULA_START.sub(r"\1'", value) if isinstance(value, str) else value
