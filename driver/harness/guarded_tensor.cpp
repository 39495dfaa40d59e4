#include "guarded_tensor.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "passes.hpp"
#include "runtime/device/gpu_runtime.hpp"

namespace pleat::driver {
namespace {

constexpr int64 guard_bytes = 8192;

template <class Pass>
void run_pass([[maybe_unused]] bool on_gpu, const Pass& pass, int64 count) {
#if defined(PLEAT_WITH_CUDA) || defined(PLEAT_WITH_HIP)
  if (on_gpu) {
    launch_pass(pass, count);
    return detail::gpu::synchronize();
  }
#endif
  for (int64 i = 0; i < count; ++i) pass(i);
}

template <class Search>
std::optional<int64> run_search(bool on_gpu, Search search, int64 count) {
  int64 found = -1;
  Memory answer(on_gpu, sizeof found);
  answer.upload(&found);
  search.found = answer.data<int64>();
  run_pass(on_gpu, search, count);
  answer.download(&found);
  return found < 0 ? std::nullopt : std::optional(found);
}

}  // namespace

GuardedTensor::GuardedTensor(bool on_gpu, TensorGeometry geometry, Number number, int64 misalignment)
    : geometry_(std::move(geometry)),
      number_(number),
      front_guard_(guard_bytes + misalignment * geometry_.element_bytes),
      memory_(on_gpu, static_cast<std::size_t>(span_bytes()) + front_guard_ + guard_bytes) {}

int64 GuardedTensor::size() const {
  return std::accumulate(geometry_.lengths.begin(), geometry_.lengths.end(), int64{1}, std::multiplies{});
}

Elements GuardedTensor::in_logical_order() const {
  Elements elements{data(), number_};
  int64 logical_stride = 1;
  for (std::size_t i = geometry_.lengths.size(); i-- > 0; logical_stride *= geometry_.lengths[i]) {
    if (geometry_.lengths[i] <= 1) continue;
    elements.dimensions[elements.rank++] = {geometry_.lengths[i], geometry_.strides[i], logical_stride};
  }
  return elements;
}

Elements GuardedTensor::in_memory_order() const {
  Elements elements = in_logical_order();
  std::stable_sort(elements.dimensions.begin(), elements.dimensions.begin() + elements.rank,
                   [](const auto& a, const auto& b) { return a.stride < b.stride; });
  return elements;
}

bool GuardedTensor::may_overlap() const {
  const Elements elements = in_memory_order();
  int64 last_offset = 0;
  for (const auto& dimension : std::span(elements.dimensions.begin(), elements.rank)) {
    if (dimension.stride <= last_offset) return true;
    last_offset += (dimension.length - 1) * dimension.stride;
  }
  return false;
}

void GuardedTensor::poison() { memory_.set(poison_byte(number_)); }

void GuardedTensor::fill(const reference::Source& source) {
  poison();
  std::optional<Memory> stored;
  if (source.stored() != nullptr) {
    stored.emplace(memory_.on_gpu(), size() * sizeof(double)).upload(source.stored()->data());
  }
  run_pass(memory_.on_gpu(), Fill{in_memory_order(), source.generator(), stored ? stored->data<double>() : nullptr},
           size());
}

std::vector<double> GuardedTensor::gather(const int64* indices, int64 count) const {
  const Memory gathered(memory_.on_gpu(), count * sizeof(double));
  run_pass(memory_.on_gpu(), Gather{in_logical_order(), indices, gathered.data<double>()}, count);
  std::vector<double> values(count);
  gathered.download(values.data());
  return values;
}

std::vector<double> GuardedTensor::read() const { return gather(nullptr, size()); }

std::vector<double> GuardedTensor::read(std::span<const int64> indices) const {
  Memory uploaded(memory_.on_gpu(), indices.size_bytes());
  uploaded.upload(indices.data());
  return gather(uploaded.data<int64>(), std::ssize(indices));
}

std::optional<int64> GuardedTensor::find_poisoned_element() const {
  return run_search(memory_.on_gpu(), FindPoison{in_memory_order(), nullptr}, size());
}

std::optional<int64> GuardedTensor::find_write(int64 begin, int64 end) const {
  const FindOtherByte search{static_cast<const uint8*>(data()) + begin, poison_byte(number_), nullptr};
  const auto found = run_search(memory_.on_gpu(), search, end - begin);
  return found ? std::optional(begin + *found) : std::nullopt;
}

std::optional<int64> GuardedTensor::find_write_outside() const {
  const auto before = find_write(-front_guard_, 0);
  return before ? before : find_write(span_bytes(), span_bytes() + guard_bytes);
}

std::optional<int64> GuardedTensor::find_write_between_elements() {
  if (geometry_.span == size()) return std::nullopt;
  run_pass(memory_.on_gpu(), Poison{in_memory_order(), geometry_.element_bytes}, size());
  return find_write(0, span_bytes());
}

}  // namespace pleat::driver
