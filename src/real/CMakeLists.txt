teralimb_room(real
  ball.cpp common_factors.cpp leaves.cpp
  evaluation.cpp formulas.cpp functions.cpp graph.cpp infinite_series.cpp iteration.cpp
  levels.cpp named_constants.cpp places.cpp polynomials.cpp splitting.cpp terms.cpp
  bellard.cpp euler.cpp harmonic_series.cpp telescoping.cpp
  LIBRARIES PkgConfig::GMP)
