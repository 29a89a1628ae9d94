// Replays the fuzzers' corpus, which has every input that has found a fault.

#include "fuzz/targets.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

TEST(FuzzCorpus, EveryInputIsReadOrRefused) {
  for (const FuzzTarget& target : fuzz_targets()) {
    EXPECT_THAT(target.corpus(), Not(IsEmpty())) << target.name;
    for (const fs::path& file : target.corpus()) EXPECT_NO_THROW(target(read_file(file))) << file;
  }
}

}  // namespace
}  // namespace launchtune::test
