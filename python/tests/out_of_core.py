"""What every kind of install must manage: a product of files that are larger than its budget."""

import random
import tempfile
from pathlib import Path

import teralimb

BUDGET = 4 << 20

with tempfile.TemporaryDirectory(dir=".") as name:
    a, b, c = (Path(name, f"{letter}.bin") for letter in "abc")
    generator = random.Random(1)
    a.write_bytes(generator.randbytes(2 * BUDGET))
    b.write_bytes(generator.randbytes(2 * BUDGET))
    with teralimb.Engine(memory=BUDGET, scratch=name, backend="cpu", strategy="two-pass"):
        report = teralimb.mul_files(a, b, c)
    x, y, product = (int.from_bytes(path.read_bytes(), "little") for path in (a, b, c))

for prime in (2**89 - 1, 2**64 - 59):
    assert product % prime == (x % prime) * (y % prime) % prime
assert report.memory <= BUDGET < report.scratch, report
print(f"teralimb {teralimb.__version__} from {Path(teralimb.__file__).parent}: {report}")
