// cuDNN's back-end API, found at run time, with descriptors that own themselves.
#pragma once

#include <cudnn_graph.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace pleat::driver::cudnn {

std::size_t version();
// The current GPU's.
cudnnHandle_t handle();

class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const T& value) {
    return set_array(name, type, 1, static_cast<const void*>(&value));
  }
  Descriptor& set(cudnnBackendAttributeName_t name, std::int64_t value) { return set(name, CUDNN_TYPE_INT64, value); }
  Descriptor& set(cudnnBackendAttributeName_t name, std::span<const std::int64_t> values) {
    return set_array(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
  }
  // These keep the parts alive.
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part) { return set(name, std::span(&part, 1)); }
  Descriptor& set(cudnnBackendAttributeName_t name, std::span<const Descriptor> parts);
  Descriptor& set_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::int64_t count,
                        const void* values);

  // Both throw if cuDNN refuses.
  Descriptor& finalize();
  void execute(const Descriptor& arguments, void* stream) const;

  template <class T>
  [[nodiscard]] std::vector<T> get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int most) const {
    std::vector<T> values(most);
    values.resize(get_array(name, type, most, values.data()));
    return values;
  }
  [[nodiscard]] std::vector<Descriptor> get_parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                                  int most) const;

 private:
  std::int64_t get_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int most,
                         void* values) const;

  std::vector<std::shared_ptr<void>> parts_;
  std::shared_ptr<void> raw_;
};

}  // namespace pleat::driver::cudnn
