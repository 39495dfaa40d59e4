#include <algorithm>
#include <array>
#include <charconv>
#include <pleat/runtime/device.hpp>

#include "gpu_runtime.hpp"

namespace pleat {
namespace {

#if defined(PLEAT_WITH_EMULATOR)
constexpr bool has_emulator = true;
#else
constexpr bool has_emulator = false;
#endif

constexpr std::array<std::string_view, 9> emulated{"cpu",        "cpu:sm_80",   "cpu:sm_90a",
                                                   "cpu:gfx906", "cpu:gfx90a",  "cpu:gfx942",
                                                   "cpu:gfx950", "cpu:gfx1100", "cpu:gfx1201"};

// Few, so that small problems already make persistent blocks take several tiles.
constexpr int emulated_multiprocessors = 4;

[[noreturn]] void refuse_spelling(std::string_view spelling) {
  std::string choices = "auto, cuda[:N], hip[:N]";
  for (const std::string_view target : emulated) (choices += ", ") += target;
  throw Error(Error::Kind::invalid_argument,
              "The device is '" + std::string(spelling) + "', but must be one of " + choices + ".");
}

[[noreturn]] void report_absent(std::string_view spelling, const std::string& reason) {
  throw Error(Error::Kind::no_device, "There is no device " + std::string(spelling) + ". " + reason);
}

int ordinal_in(std::string_view spelling) {
  const std::size_t colon = spelling.find(':');
  if (colon == std::string_view::npos) return 0;
  int ordinal = 0;
  const char* end = spelling.data() + spelling.size();
  const auto [stop, error] = std::from_chars(spelling.data() + colon + 1, end, ordinal);
  if (error != std::errc{} || stop != end || ordinal < 0) refuse_spelling(spelling);
  return ordinal;
}

std::string backend_name(Device::Kind kind) { return kind == Device::Kind::cuda ? "cuda" : "hip"; }

std::string best_device() {
  const auto& census = detail::gpu::census();
  return census.devices.empty() && has_emulator ? "cpu" : backend_name(census.kind);
}

}  // namespace

Device::Device(std::string_view spelling) : spelling_(spelling == "auto" ? best_device() : spelling) {
  if (std::ranges::find(emulated, spelling_) != emulated.end()) {
    if (!has_emulator) report_absent(spelling_, "This build has no emulator: configure it with -DPLEAT_EMULATOR=ON.");
    multiprocessors_ = emulated_multiprocessors;
    architecture_ = spelling_ == "cpu" ? "portable" : spelling_.substr(4);
    name_ = "Emulator, " + architecture_ + " kernels";
    return;
  }

  const std::string backend = spelling_.substr(0, spelling_.find(':'));
  if (backend != "cuda" && backend != "hip") refuse_spelling(spelling_);
  kind_ = backend == "cuda" ? Kind::cuda : Kind::hip;
  ordinal_ = ordinal_in(spelling_);

  const auto& census = detail::gpu::census();
  if (census.kind != kind_) {
    report_absent(spelling_, std::string("This build cannot drive ") + (kind_ == Kind::cuda ? "NVIDIA" : "AMD") +
                                 " GPUs: configure it with -DPLEAT_GPU=" + backend + ".");
  }
  if (census.devices.empty()) report_absent(spelling_, census.why_none);
  if (ordinal_ >= std::ssize(census.devices)) {
    report_absent(spelling_, "The last is " + backend + ":" + std::to_string(census.devices.size() - 1) + ".");
  }
  const auto& properties = census.devices[ordinal_];
  spelling_ = backend + ":" + std::to_string(ordinal_);
  multiprocessors_ = properties.multiprocessors;
  architecture_ = properties.architecture;
  name_ = properties.name;
}

std::vector<Device> Device::all() {
  const auto& census = detail::gpu::census();
  std::vector<Device> devices;
  devices.reserve(census.devices.size() + emulated.size());
  for (std::size_t i = 0; i < census.devices.size(); ++i) {
    devices.emplace_back(backend_name(census.kind) + ":" + std::to_string(i));
  }
  if (has_emulator) {
    for (const std::string_view target : emulated) devices.emplace_back(target);
  }
  return devices;
}

}  // namespace pleat
