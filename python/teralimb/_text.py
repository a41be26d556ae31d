"""Decimal text that is longer than `int` will read or write."""

import re
from decimal import Decimal

# sys.set_int_max_str_digits allows no lower limit.
SAFE_DIGITS = 640

_DECIMAL_FORMAT = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ]?)#?(?P<zero>0?)(?P<width>\d*)"
    r"(?P<separator>[,_]?)(?P<kind>[dn]?)",
    re.DOTALL,
)


def long_decimal(text: str, base: int) -> str | None:
    """The sign and digits, if `int(text, base)` would read them as decimal and they are many."""
    if len(text) <= SAFE_DIGITS or base not in (0, 10):
        return None
    text = text.strip()
    if not re.match("[-+]?[1-9]" if base == 0 else "[-+]?[0-9]", text) or not text.isascii():
        return None
    if "__" in text or text.endswith("_"):
        raise ValueError("an underscore must lie between two digits")
    return text.replace("_", "")


def is_decimal_format(specification: str) -> bool:
    return _DECIMAL_FORMAT.fullmatch(specification) is not None


def format_decimal(digits: str, specification: str) -> str:
    """What `format(int(digits), specification)` would give."""
    format(0, specification)  # raises what int would
    parts = _DECIMAL_FORMAT.fullmatch(specification)
    if not specification or parts is None:
        return digits
    fill = parts["fill"] or parts["zero"] or " "
    align = parts["align"] or ("=" if parts["zero"] else ">")
    # Decimal has no limit, but knows only commas, and groups leading zeros only for the 0 flag.
    padding = f"{parts['sign']}0" if (fill, align) == ("0", "=") else f"*{align}{parts['sign']}"
    width = parts["width"].lstrip("0")
    kind = "n" if parts["kind"] == "n" else ",f" if parts["separator"] else "f"
    text = format(Decimal(digits), padding + width + kind)
    return text.translate({ord("*"): fill, ord(","): parts["separator"] or ","})
