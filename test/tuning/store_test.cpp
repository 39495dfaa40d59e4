// The order of look-up, and a store that is shared, interrupted, full or spoiled.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <set>

#include "runtime/tuning/convolution_key.hpp"
#include "runtime/tuning/lookup.hpp"
#include "runtime/tuning/shipped.hpp"
#include "runtime/tuning/store.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

using namespace detail;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Hardware h100{"nvidia", "sm_90a", "NVIDIA H100 80GB HBM3"};

Key key(int problem = 0, bool specialized = false) {
  return {"gemv", "fp16", "N", "m" + std::to_string(problem), specialized};
}

Attempt record(const std::string& kernel) { return {{.kernel = kernel}, 10, true}; }

class Records : public WithStore {
 protected:
  std::string save(const Key& under, const std::string& kernel) {
    return Store(db).write(Store::Shelf::records, label_of(h100, under), to_json(record(kernel)));
  }

  // The kernel's name, or nothing.
  std::string find(const std::vector<Key>& keys, const Hardware& hardware = h100) {
    const auto judge = [](const Configuration& found, const Key&) {
      if (found.kernel == "gone") return Suitability::stale;
      return found.kernel == "greedy" ? Suitability::unsuited : Suitability::usable;
    };
    provenance = {};
    return find_record(hardware, keys, db, {&shipped, 1}, judge, provenance).value_or(Configuration{}).kernel;
  }

  // A write of more than a few bytes then raises SIGXFSZ, or fails if that is ignored.
  static void limit_files() {
    const rlimit none{0, 0};
    const rlimit few{60, 60};
    setrlimit(RLIMIT_CORE, &none);
    setrlimit(RLIMIT_FSIZE, &few);
  }

  DeviceRecords shipped{h100};
  Provenance provenance;
};

TEST_F(Records, TheUsersComeBeforeTheShipped) {
  EXPECT_EQ(find({key()}), "");
  EXPECT_FALSE(std::filesystem::exists(db));
  shipped.records[key()] = record("shipped");
  EXPECT_EQ(find({key()}), "shipped");
  EXPECT_EQ(provenance.level, TuningLevel::device);
  save(key(), "mine");
  EXPECT_EQ(find({key()}), "mine");
  EXPECT_EQ(provenance.level, TuningLevel::user);
  EXPECT_EQ(find({key(1)}), "");
  EXPECT_EQ(find({key()}, {"nvidia", "sm_90a", "NVIDIA H200"}), "");
  save(key(), "greedy");
  EXPECT_EQ(find({key()}), "shipped");
  EXPECT_THAT(provenance.warnings, IsEmpty());
}

TEST_F(Records, SpecialisedAndLaterKeysFallBack) {
  save(key(1), "plain");
  EXPECT_EQ(find({key(0, true), key(1, true)}), "plain");
  save(key(0), "own");
  EXPECT_EQ(find({key(0, true), key(1, true)}), "own");
  shipped.records[key(0, true)] = record("specialised");
  EXPECT_EQ(find({key(0, true), key(1, true)}), "specialised");
  EXPECT_EQ(find({key(0), key(1)}), "own");
}

TEST(Defaults, GoFromTheArchitectureToTheVendorToAll) {
  for (const char* operation : {"cost_model", "gemv", "elementwise"}) {
    const auto level = [&](const Hardware& hardware) {
      Provenance provenance;
      const Default& found = find_default(hardware, operation, provenance);
      EXPECT_TRUE(found.cost_model.stream_bytes_per_cycle > 0 || found.configuration.threads > 0);
      return provenance.level;
    };
    EXPECT_EQ(level({"nvidia", "sm_90a", "NVIDIA H200"}), TuningLevel::architecture);
    EXPECT_EQ(level({"nvidia", "sm_999", "Unknown"}), TuningLevel::vendor);
    EXPECT_EQ(level({"amd", "gfx9999", "Unknown"}), TuningLevel::vendor);
    EXPECT_EQ(level({"none", "portable", "Unknown"}), TuningLevel::global);
  }
}

TEST(Defaults, OnlyHoppersClaimToBeMeasured) {
  for (const Default& entry : shipped_defaults()) {
    EXPECT_TRUE(!entry.measured || entry.hardware.architecture == "sm_90a") << entry.hardware.architecture;
  }
  for (const DeviceRecords& device : shipped_records()) {
    for (const auto& [under, attempt] : device.records) EXPECT_GT(attempt.microseconds, 0) << under.problem;
  }
}

TEST(ConvolutionKey, IsSpelledForEverAndTellsProblemsApart) {
  const Convolution problem{.batch = 8,
                            .in_channels = 64,
                            .out_channels = 32,
                            .axes = {{28, 3, 2, 1, 1}, {14, 3, 2, 1, 1}},
                            .type = DataType::fp16};
  const Key plain{"conv_fwd", "fp16", "NCHW", "n8 c64 k32 in28x14 f3x3 s2x2 p1x1"};
  EXPECT_THAT(convolution_keys(problem, {}), ElementsAre(plain));
  EXPECT_EQ(convolution_keys(problem, {.fusion = {.bias = true}, .prepared_filter = true}).back(), plain);
  Convolution strided = problem;
  strided.input = Format(geometry_of(problem).input.strides);
  EXPECT_THAT(convolution_keys(strided, {}), ElementsAre(plain));

  std::set<Key> keys{plain};
  const auto is_new = [&](auto change) {
    Convolution changed = problem;
    PlanOptions options;
    change(changed, options);
    return keys.insert(convolution_keys(changed, options).front()).second;
  };
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.groups = 2; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.transposed = true; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.axes[1].dilation = 2; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.axes[1].pad_right = 0; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.axes[0].output_pad = 1; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.type = DataType::fp32; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.type = DataType::fp32, p.math = Math::tf32; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.filter = Layout::nhwc; }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.input = Format(Shape{50176, 784, 28, 2}); }));
  EXPECT_TRUE(is_new([](auto& p, auto&) { p.input = Format(Shape{50176, 784, 28, 1}); }));
  EXPECT_TRUE(is_new([](auto&, auto& o) { o.direction = Direction::data_gradient; }));
  EXPECT_TRUE(is_new([](auto&, auto& o) { o.fusion.activation = Activation::relu; }));
  EXPECT_TRUE(is_new([](auto&, auto& o) { o.prepared_filter = true; }));
  EXPECT_TRUE(is_new([](auto&, auto& o) { o.specialize = true; }));
}

TEST(StoreFolder, IsTheOptionThenTheVariableThenTheCache) {
  const Variable home("HOME", "/home/a");
  const Variable no_db("PLEAT_DB", nullptr);
  const Variable relative("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(Store("").folder(), "/home/a/.cache/pleat");
  {
    const Variable homeless("HOME", nullptr);
    EXPECT_THAT(Store("").write(Store::Shelf::records, "a", "b"), HasSubstr("Nothing is kept"));
  }
  const Variable cache("XDG_CACHE_HOME", "/cache");
  EXPECT_EQ(Store("").folder(), "/cache/pleat");
  const Variable db("PLEAT_DB", "/db");
  EXPECT_EQ(Store("").folder(), "/db");
  EXPECT_EQ(Store("given").folder(), "given");
}

TEST_F(Records, FormatOneStaysReadable) {
  std::filesystem::copy(PLEAT_SOURCE_DIR "/test/tuning/format_1", db, std::filesystem::copy_options::recursive);
  const Key under{"conv_fwd", "fp16", "NHWC", "n8 c64 k32 in28x14 f3x3 s2x2 p1x1", true};
  const Configuration expected{"any_kernel", {128, 256, 64}, {2, 1}, 4, 1, 3, 112, 384, 16, 2};
  const auto any = [](const Configuration&, const Key&) { return Suitability::usable; };
  EXPECT_EQ(find_record(h100, {&under, 1}, db, {}, any, provenance), expected);
  EXPECT_THAT(provenance.warnings, IsEmpty());
}

TEST_F(Records, SixteenWritersLoseNothing) {
  constexpr int writers = 16;
  constexpr int each = 8;
  const auto work = [&](int writer) {
    for (int i = 0; i < each; ++i) {
      if (!save(key(1 + writer * each + i), std::to_string(writer)).empty()) return false;
      // All of them also fight over one key, and must never see it torn or missing.
      if (!save(key(0), std::string(1000 * writer + 1, 'x')).empty()) return false;
      if (find({key(0)}).empty() || !provenance.warnings.empty()) return false;
    }
    return true;
  };
  std::vector<pid_t> children(writers);
  for (int writer = 0; writer < writers; ++writer) children[writer] = in_child([&] { return work(writer); });
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
  for (int i = 0; i < writers * each; ++i) EXPECT_EQ(find({key(1 + i)}), std::to_string(i / each));
  EXPECT_EQ(files("records").size(), writers * each + 1);
}

TEST_F(Records, AKillInMidWriteLosesNothing) {
  save(key(), "old");
  const int status = status_of(in_child([&] {
    limit_files();
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    return save(key(), "new").empty();
  }));
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  EXPECT_EQ(files("records").size(), 2);  // The record, and half of its successor.
  EXPECT_EQ(Store(db).read_all(Store::Shelf::records).size(), 1);
  EXPECT_EQ(find({key()}), "old");
  EXPECT_THAT(provenance.warnings, IsEmpty());
  EXPECT_EQ(save(key(), "new"), "");
  EXPECT_EQ(find({key()}), "new");
}

TEST_F(Records, AFullDiskLosesNothing) {
  save(key(), "old");
  const pid_t child = in_child([&] {
    limit_files();
    std::signal(SIGXFSZ, SIG_IGN);
    return save(key(), "new").find("cannot be written") != std::string::npos && !save(key(1), "new").empty();
  });
  EXPECT_EQ(status_of(child), 0);
  EXPECT_EQ(files("records").size(), 1);
  EXPECT_EQ(find({key()}), "old");
}

TEST_F(Records, EveryCutAndEveryFlippedBitIsNoticed) {
  save(key(), "mine");
  shipped.records[key()] = record("shipped");
  const auto path = files("records").at(0);
  const std::string whole = read(path);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] = static_cast<char>(flipped[i] ^ 1 << i % 8);
    for (const std::string& spoiled : {whole.substr(0, i), flipped}) {
      write(path, spoiled);
      ASSERT_EQ(find({key()}), "shipped") << spoiled;
      ASSERT_THAT(provenance.warnings, ElementsAre(HasSubstr(path.string()))) << spoiled;
    }
  }
}

TEST_F(Records, WhatCannotBeReadIsNotOverwritten) {
  save(key(), "first");
  const std::string path = files("records").at(0);
  const std::string newer = "{\"format\": 2, \"anything\": []}\nelse";
  write(path, newer);
  write(path + ".1", "rubbish");
  std::filesystem::create_directory(path + ".2");
  ASSERT_EQ(mkfifo((path + ".3").c_str(), 0600), 0);
  EXPECT_EQ(find({key()}), "");
  EXPECT_THAT(provenance.warnings, ElementsAre(HasSubstr("has format 2")));

  EXPECT_EQ(save(key(), "second"), "");
  EXPECT_EQ(find({key()}), "second");
  EXPECT_THAT(provenance.warnings, IsEmpty());
  EXPECT_EQ(read(path), newer);
  EXPECT_EQ(read(path + ".1"), "rubbish");
  EXPECT_TRUE(std::filesystem::is_fifo(path + ".3"));
}

TEST_F(Records, AStaleOneIsPassedOver) {
  shipped.records[key()] = record("shipped");
  for (const char* body : {R"({"kernel":"gone"})", R"({"splits":-1})", R"({"tile":[1]})", R"({"kernel":3})", "[]"}) {
    ASSERT_EQ(Store(db).write(Store::Shelf::records, label_of(h100, key()), body), "");
    EXPECT_EQ(find({key()}), "shipped") << body;
    EXPECT_THAT(provenance.warnings, ElementsAre(HasSubstr("stale"))) << body;
  }
}

TEST_F(Records, AStoreThatIsAFileStaysOne) {
  write(db, "precious");
  EXPECT_THAT(save(key(), "mine"), HasSubstr("cannot be written"));
  EXPECT_EQ(find({key()}), "");
  EXPECT_THAT(provenance.warnings, ElementsAre(HasSubstr("Not a directory")));
  EXPECT_EQ(read(db), "precious");
}

}  // namespace
}  // namespace pleat::test
