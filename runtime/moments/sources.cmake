# A result's means and variances.
foreach(back_end IN LISTS operation_back_ends)
  pleat_instances(${back_end}_moments "#include \"moments/kernels.hpp\"

namespace pleat::detail::moments {
OwnedLauncher reading_on_${back_end}(const Reading& reading) { return reading_of(reading); }
std::vector<Step> merging_on_${back_end}(const TallyLayout& layout, int64 sets, int folds, bool variances) {
  return merging_of(layout, sets, folds, variances);
}
}
")
endforeach()
target_sources(pleat_runtime PRIVATE moments/measuring.cpp)
