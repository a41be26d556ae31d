// example_batch_gcd < MODULI: finds the RSA moduli that share a prime with any other, by
// Bernstein's product and remainder trees. It reads one modulus a line, in hexadecimal, and prints
// the place of each weak one in the list, from 1, and the part of it that is shared.

#include <cstddef>
#include <exception>
#include <iostream>
#include <string>
#include <teralimb/teralimb.hpp>
#include <vector>

using teralimb::Integer;
using Level = std::vector<Integer>;

int main() try {
  std::vector<Level> tree(1);
  for (std::string line; std::cin >> line;) tree[0].emplace_back(line, 16);

  // Up: each node is the product of the two below it.
  while (tree.back().size() > 1) {
    const Level& below = tree.back();
    Level above;
    for (std::size_t i = 0; i < below.size(); i += 2) {
      above.push_back(i + 1 < below.size() ? below[i] * below[i + 1] : below[i]);
    }
    tree.push_back(std::move(above));
  }

  // Down: the product of all, modulo the square of each node.
  Level remainders = tree.back();
  while (tree.size() > 1) {
    tree.pop_back();
    const Level& nodes = tree.back();
    Level next(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      next[i] = remainders[i / 2] % (nodes[i] * nodes[i]);
    }
    remainders = std::move(next);
  }

  // A remainder over its modulus is the product of all the others, modulo that one.
  for (std::size_t i = 0; i < remainders.size(); ++i) {
    const Integer shared = gcd(divide_exactly(remainders[i], tree[0][i]), tree[0][i]);
    if (shared != 1) std::cout << i + 1 << ' ' << shared.to_string(16) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "example_batch_gcd < MODULI: " << error.what() << '\n';
  return 1;
}
