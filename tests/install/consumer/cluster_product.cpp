// Multiplies a.bin by b.bin into d.bin, on all the ranks that mpirun starts.

#include <iostream>
#include <teralimb/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  teralimb::mpi::Cluster cluster;
  cluster.options.memory = 2 << 20;
  cluster.options.scratch = {"."};
  teralimb::mpi::multiply_files(cluster, {"d.bin"}, {"a.bin"}, {"b.bin"});
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
