// What --kernel asks of the first plan.
#pragma once

#include <string>
#include <string_view>

namespace pleat::driver {

// Empty leaves the choice to the library. `verdicts()` lists the kernels, as the shape alone ranks them.
template <class Verdicts>
std::string forced_kernel(std::string_view flag, const Verdicts& verdicts) {
  if (flag != "untuned") return std::string(flag == "all" ? "" : flag);
  const auto ranked = verdicts();
  return ranked.empty() || !ranked.front().objection.empty() ? "" : ranked.front().kernel;
}

}  // namespace pleat::driver
