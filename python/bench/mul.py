"""Times teralimb.mul on ints, conversions included, beside int's own product and gmpy2's."""

import argparse
import importlib
import importlib.util
import random
import sys
import time
from collections.abc import Callable, Sequence

import teralimb

# int's own product takes seconds at this many bits, and three times that for each doubling.
MOST_PLAIN_LOG_BITS = 24
CHECK_PRIME = 2**64 - 59


def best_seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    """Of up to five runs, or as many as start within a second."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def contenders(log_bits: int) -> dict[str, Callable[[], object] | None]:
    generator = random.Random(log_bits)
    a, b = (int.from_bytes(generator.randbytes(2**log_bits // 8), "little") for _ in range(2))
    # This also warms the engine.
    if (teralimb.mul(a, b) - (a % CHECK_PRIME) * (b % CHECK_PRIME)) % CHECK_PRIME != 0:
        sys.exit(f"the product of 2^{log_bits} bits is wrong")
    x, y = teralimb.Integer(a), teralimb.Integer(b)
    gmpy2 = importlib.import_module("gmpy2") if importlib.util.find_spec("gmpy2") else None
    return {
        "mul(a, b)": lambda: teralimb.mul(a, b),
        "a * b": (lambda: a * b) if log_bits <= MOST_PLAIN_LOG_BITS else None,
        "gmpy2": (lambda: int(gmpy2.mpz(a) * gmpy2.mpz(b))) if gmpy2 else None,
        "x * y": lambda: x * y,
        "Integer(a)": lambda: teralimb.Integer(a),
        "int(x)": lambda: int(x),
    }


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "log_bits", type=int, nargs="*", default=range(16, 29, 4), help="of each operand"
    )
    parser.add_argument("--cpu-time", action="store_true", help="in place of wall-clock time")
    options = parser.parse_args(arguments)
    clock = time.process_time if options.cpu_time else time.perf_counter
    for row, log_bits in enumerate(options.log_bits):
        columns = contenders(log_bits)
        if row == 0:
            print("bits " + "".join(f"{name:>14}" for name in columns))
        cells = (f"{best_seconds(w, clock) * 1e3:.3f} ms" if w else "-" for w in columns.values())
        print(f"2^{log_bits:<3}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
