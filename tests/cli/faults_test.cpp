#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <string_view>

#include "storage/scratch.hpp"
#include "tests/cli/program.hpp"

namespace teralimb::cli {
namespace {

using testing::HasSubstr;

class ProgramFaults : public ProgramTest {
 protected:
  ProgramFaults() {
    save("a.bin", a);
    save("b.bin", b);
  }

  const mpz_class a = formats::random_number(300'000, 2);
  const mpz_class b = formats::random_number(250'000, 4);
  const std::string mul = "mul a.bin b.bin -o c.bin --backend cpu --threads 1 ";
};

TEST_F(ProgramFaults, MulRetriesOnceThenExitsWith3AndTheSameCommandRecovers) {
  if (!std::string_view(TERALIMB_SANITIZERS).empty())
    GTEST_SKIP() << "a sanitizer's runtime must be the first library to load";
  const std::string faults = "export LD_PRELOAD='" TERALIMB_FAULTY_GMP "' FAULTS=";
  for (const char* how :
       {"--strategy memory", "--strategy blocks --memory 2M", "--strategy two-pass --memory 2M"}) {
    SCOPED_TRACE(how);
    const std::string command = mul + how + " --checkpoint state --checkpoint-interval 0";
    save("c.bin", 42);
    const Outcome failed = run(command, faults + "1000000");
    EXPECT_EQ(failed.status, 3);
    EXPECT_THAT(failed.err, HasSubstr("computing the product again"));
    EXPECT_EQ(failed.err.find("warning"), failed.err.rfind("warning")) << failed.err;
    EXPECT_TRUE(holds("c.bin", 42));

    const Outcome mended = run(command, faults + "1");
    EXPECT_EQ(mended.status, 0);
    EXPECT_THAT(mended.err, HasSubstr("computing the product again"));
    EXPECT_TRUE(holds("c.bin", a * b));
  }
}

TEST_F(ProgramFaults, ScratchOnTmpfsAndTheRestShareOneBudget) {
  if (!storage::is_in_ram("/dev/shm")) GTEST_SKIP() << "there is no tmpfs";
  const std::string command = mul + "--scratch /dev/shm --report r.json ";
  for (const int mib : {1, 8}) {
    const Outcome outcome = run(command + "--memory " + std::to_string(mib) +
                                (mib == 1 ? "M" : "M --strategy two-pass"));
    EXPECT_THAT(outcome.err, HasSubstr("counts against --memory"));
    EXPECT_TRUE(holds("c.bin", a * b));
    const nlohmann::json measured = nlohmann::json::parse(std::ifstream(at("r.json")))["measured"];
    EXPECT_LE(measured.at("memory").get<int>(), mib << 20);
    EXPECT_EQ(measured.at("scratch"), 0);
  }
  EXPECT_TRUE(fails(1, "raise --memory", command + "--memory 1M --strategy two-pass"));
}

}  // namespace
}  // namespace teralimb::cli
