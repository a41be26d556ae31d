teralimb_room(integer
  arithmetic.cpp digits.cpp estimates.cpp exchange.cpp heap.cpp integer.cpp job.cpp large.cpp magnitude.cpp
  newton.cpp powers.cpp products.cpp radix.cpp scans.cpp seating.cpp text.cpp transforms.cpp
  bitwise.cpp gcd.cpp replay.cpp seals.cpp vault.cpp workbench.cpp
  LIBRARIES PkgConfig::GMP)
