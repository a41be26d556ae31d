"""Exact arithmetic on integers too big for memory."""

from ._arrays import NTT_PRIMES, ntt, ntt_root, polymul
from ._core import VERSION as __version__
from ._engine import Engine, get_engine, set_engine
from ._functions import Report, gcd, isqrt, load, mul, mul_files, pi, save
from ._integer import Integer

__all__ = [
    "NTT_PRIMES",
    "Engine",
    "Integer",
    "Report",
    "__version__",
    "gcd",
    "get_engine",
    "isqrt",
    "load",
    "mul",
    "mul_files",
    "ntt",
    "ntt_root",
    "pi",
    "polymul",
    "save",
    "set_engine",
]

# Pickles must not name a private module.
Engine.__module__ = Integer.__module__ = Report.__module__ = __name__
