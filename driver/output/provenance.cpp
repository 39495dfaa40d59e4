#include "provenance.hpp"

#include <array>
#include <set>
#include <utility>

#include "console.hpp"
#include "driver/harness/text.hpp"
#include "driver/input/strings.hpp"

namespace pleat::driver {

const char* name_of(TuningLevel level) {
  constexpr std::array names{"forced", "user", "device", "architecture", "vendor", "global"};
  return names.at(static_cast<std::size_t>(level));
}

std::string describe(const Provenance& provenance) {
  constexpr std::array sources{"--kernel names the kernel",
                               "A record in your store answered",
                               "A shipped record for this GPU answered",
                               "There is no record, so the defaults of this architecture answered",
                               "There is no record, so the defaults of this vendor answered",
                               "There is no record, so the global defaults answered"};
  const bool guessed = provenance.level != TuningLevel::forced && !provenance.measured;
  std::string lines =
      text("Tuning level: {}. {}.{}\n", name_of(provenance.level),
           sources.at(static_cast<std::size_t>(provenance.level)), guessed ? " They are not measured." : "");
  if (provenance.specialized) lines += "The kernel is specialised for this shape.\n";
  if (!provenance.why_not_specialized.empty()) {
    lines += text("The kernel is not specialised. {}\n", printable(provenance.why_not_specialized));
  }
  return lines;
}

void warn_about_store(const std::string& sentence) {
  static bool warned = false;
  if (!sentence.empty() && !std::exchange(warned, true)) complain("Warning: " + sentence);
}

void warn_of(const Provenance& provenance) {
  static std::set<std::string> reasons;
  for (const std::string& warning : provenance.warnings) warn_about_store(warning);
  const std::string& reason = provenance.why_not_specialized;
  if (!reason.empty() && reasons.insert(reason).second) complain("--specialize: The built-in kernel runs. " + reason);
}

}  // namespace pleat::driver
