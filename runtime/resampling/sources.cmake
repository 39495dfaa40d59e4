# Prologues, padding modes and upsampling. One small kernel serves each type.
foreach(back_end IN LISTS operation_back_ends)
  pleat_instances(${back_end}_resampling "#include \"resampling/kernel.hpp\"

namespace pleat::detail::resampling {
OwnedLauncher launcher_on_${back_end}(const Work& work) { return launcher_of(work); }
}
")
endforeach()
target_sources(pleat_runtime PRIVATE resampling/resampling.cpp)
