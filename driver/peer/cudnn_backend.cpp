#include "cudnn_backend.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "driver/harness/text.hpp"
#include "handles.hpp"

#define CUDNN(name) (load<decltype(cudnn##name)>("cudnn" #name))

namespace pleat::driver::cudnn {
namespace {

template <class Function>
Function* load(const char* name) {
  static void* const library = dlopen("libcudnn.so.9", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw Error(Error::Kind::no_device, "libcudnn.so.9 could not be loaded. Add its folder to LD_LIBRARY_PATH.");
  }
  return reinterpret_cast<Function*>(function);
}

void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw Error(Error::Kind::device_fault, text("cuDNN could not {}: {}.", action, CUDNN(GetErrorString)(status)));
}

}  // namespace

std::size_t version() { return CUDNN(GetVersion)(); }

cudnnHandle_t handle() {
  auto& current = handle_of_current_gpu<cudnnHandle_t>();
  if (current == nullptr) check(CUDNN(Create)(&current), "start");
  return current;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t raw = nullptr;
  check(CUDNN(BackendCreateDescriptor)(type, &raw), "create a descriptor");
  raw_.reset(raw, CUDNN(BackendDestroyDescriptor));
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, std::span<const Descriptor> parts) {
  std::vector<cudnnBackendDescriptor_t> raw;
  for (const Descriptor& part : parts) {
    parts_.insert(parts_.end(), part.parts_.begin(), part.parts_.end());
    parts_.push_back(part.raw_);
    raw.push_back(part.raw_.get());
  }
  return set_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(raw), static_cast<const void*>(raw.data()));
}

Descriptor& Descriptor::set_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                  std::int64_t count, const void* values) {
  check(CUDNN(BackendSetAttribute)(raw_.get(), name, type, count, values), "set an attribute");
  return *this;
}

Descriptor& Descriptor::finalize() {
  check(CUDNN(BackendFinalize)(raw_.get()), "take this problem");
  return *this;
}

void Descriptor::execute(const Descriptor& arguments, void* stream) const {
  check(CUDNN(SetStream)(handle(), static_cast<cudaStream_t>(stream)), "use a stream");
  check(CUDNN(BackendExecute)(handle(), raw_.get(), arguments.raw_.get()), "run an engine");
}

std::int64_t Descriptor::get_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int most,
                                   void* values) const {
  std::int64_t count = 0;
  check(CUDNN(BackendGetAttribute)(raw_.get(), name, type, most, &count, values), "read an attribute");
  return std::min<std::int64_t>(count, most);
}

std::vector<Descriptor> Descriptor::get_parts(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                              int most) const {
  std::vector<Descriptor> parts;
  std::vector<cudnnBackendDescriptor_t> raw(most);
  for (auto& slot : raw) {
    Descriptor& part = parts.emplace_back(type);
    part.parts_ = parts_;
    part.parts_.push_back(raw_);
    slot = part.raw_.get();
  }
  parts.erase(parts.begin() + get_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(raw.data())),
              parts.end());
  return parts;
}

}  // namespace pleat::driver::cudnn
