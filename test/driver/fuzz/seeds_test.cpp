// The fuzzers start from seeds/, and what they find is kept there. This replays it with any compiler.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "targets.hpp"

namespace pleat::driver::fuzz {
namespace {

// Each seed is also cut off at every byte.
void replay(const std::string& folder, void (*target)(const std::string&)) {
  int seeds = 0;
  for (const auto& seed : std::filesystem::directory_iterator(PLEAT_SOURCE_DIR "/test/driver/fuzz/seeds/" + folder)) {
    std::ostringstream contents;
    contents << std::ifstream(seed.path(), std::ios::binary).rdbuf();
    const std::string bytes = contents.str();
    for (std::size_t length = 0; length <= bytes.size(); ++length) {
      EXPECT_NO_THROW(target(bytes.substr(0, length))) << length << " bytes of " << seed.path();
    }
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

TEST(FuzzSeeds, CsvList) { replay("csv_list", csv_list); }
TEST(FuzzSeeds, MiopenLog) { replay("miopen_log", miopen_log); }
TEST(FuzzSeeds, Npy) { replay("npy", npy); }
TEST(FuzzSeeds, Flags) { replay("flags", flags); }

}  // namespace
}  // namespace pleat::driver::fuzz
