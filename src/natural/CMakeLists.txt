teralimb_room(natural
  context.cpp cost.cpp estimate.cpp magnitude.cpp modulus.cpp newton.cpp pins.cpp products.cpp radix.cpp scans.cpp
  planned_products.cpp simulated.cpp radix_tree.cpp radix_words.cpp
  residual.cpp transforms.cpp
  lists.cpp simulated_trees.cpp tree_levels.cpp trees.cpp
  sharded_products.cpp sharded_scans.cpp shards.cpp
  LIBRARIES PkgConfig::GMP)
