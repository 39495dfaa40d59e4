#include "compiler.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <pleat/utility/error.hpp>

#include "../embed/embedded.hpp"
#include "../environment.hpp"

namespace pleat::detail {

struct Compiler::Vendor {
  std::string name;
  std::string prefix;
  std::string code;
  const char* library_variable;
  const char* root_variable;
  std::string usual_root;
  std::vector<std::string> libraries;  // The newest first.
  std::string architecture_option;
  std::vector<std::string> options;
};

namespace {

using Vendor = Compiler::Vendor;

const Vendor& vendor_of(const std::string& architecture) {
  // Without its last option, NVRTC takes a lambda in a __host__ __device__ function for host code.
  static const Vendor nvidia{.name = "NVRTC",
                             .prefix = "nvrtc",
                             .code = "CUBIN",
                             .library_variable = "PLEAT_NVRTC",
                             .root_variable = "CUDA_PATH",
                             .usual_root = "/usr/local/cuda",
                             .libraries = {"libnvrtc.so.13", "libnvrtc.so.12"},
                             .architecture_option = "--gpu-architecture=",
                             .options = {"--std=c++20", "--device-as-default-execution-space"}};
  // Older versions of HIP have hipRTC in their runtime.
  static const Vendor amd{.name = "hipRTC",
                          .prefix = "hiprtc",
                          .code = "Code",
                          .library_variable = "PLEAT_HIPRTC",
                          .root_variable = "ROCM_PATH",
                          .usual_root = "/opt/rocm",
                          .libraries = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"},
                          .architecture_option = "--gpu-architecture=",
                          .options = {"-std=c++20", "-O3"}};
  return architecture.starts_with("gfx") ? amd : nvidia;
}

[[noreturn]] void fail(const std::string& sentence) { throw Error(Error::Kind::no_device, sentence); }

void* open_library(const Vendor& vendor, const std::string& named) {
  const auto open = [](const std::string& path) { return dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL); };
  if (!named.empty()) {
    if (void* library = open(named)) return library;
    fail(std::string(vendor.library_variable) + " names no run-time compiler: " + dlerror() + ".");
  }
  // A bare name also finds a library that the process has loaded from elsewhere, as PyTorch does from its wheels.
  const std::string root = environment(vendor.root_variable, vendor.usual_root);
  for (const std::string& folder : {std::string(), root + "/lib64/", root + "/lib/"}) {
    for (const std::string& name : vendor.libraries) {
      if (void* library = open(folder + name)) return library;
    }
  }
  fail("There is no run-time compiler: " + vendor.name + " is neither on the library path nor under " + root +
       ". Set " + vendor.library_variable + " to its library.");
}

std::filesystem::path file_of(void* function) {
  Dl_info info{};
  std::error_code ignored;
  return dladdr(function, &info) != 0 ? std::filesystem::canonical(info.dli_fname, ignored) : "";
}

std::string first_complaint(const std::string& log) {
  const std::size_t error = log.find("error");
  const std::size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  constexpr std::size_t longest = 400;
  const std::string line =
      log.substr(start, std::min(log.find_first_of(std::string("\n\0", 2), start) - start, longest));
  return line.empty() ? "it gave no reason" : line;
}

}  // namespace

const Compiler& Compiler::for_architecture(const std::string& architecture) {
  static std::mutex mutex;
  static std::map<std::string, Compiler> loaded;
  const Vendor& vendor = vendor_of(architecture);
  const std::string named = environment(vendor.library_variable);
  const std::scoped_lock lock(mutex);
  if (const auto found = loaded.find(vendor.name + named); found != loaded.end()) return found->second;
  return loaded.emplace(vendor.name + named, Compiler(vendor, open_library(vendor, named))).first->second;
}

Compiler::Compiler(const Vendor& vendor, void* library) : vendor_(vendor) {
  const auto find = [&]<class Function>(Function*& function, const std::string& name) {
    function = reinterpret_cast<Function*>(dlsym(library, (vendor.prefix + name).c_str()));
    if (function == nullptr) fail("There is no run-time compiler: its library lacks " + vendor.prefix + name + ".");
  };
  int (*get_version)(int*, int*) = nullptr;
  find(get_version, "Version");
  find(create_, "CreateProgram");
  find(compile_, "CompileProgram");
  find(destroy_, "DestroyProgram");
  find(log_.size, "GetProgramLogSize");
  find(log_.copy, "GetProgramLog");
  find(code_.size, "Get" + vendor.code + "Size");
  find(code_.copy, "Get" + vendor.code);

  int major = 0;
  int minor = 0;
  get_version(&major, &minor);
  const std::string number = std::to_string(major) + "." + std::to_string(minor);
  // The numbers leave out patches, and hipRTC's do not follow its releases. The file's name and size do.
  const std::filesystem::path file = file_of(reinterpret_cast<void*>(get_version));
  std::error_code ignored;
  version_ = vendor.name + " " + number + ", " + file.filename().string() + " of " +
             std::to_string(std::filesystem::file_size(file, ignored)) + " bytes";
  in_hip_runtime_ = file.filename().string().starts_with("libamdhip64");
  // NVRTC looks for this by its bare name, which fails if the two lie off the library path.
  if (vendor.prefix == "nvrtc") dlopen((file.parent_path() / ("libnvrtc-builtins.so." + number)).c_str(), RTLD_LAZY);
}

std::vector<std::string> Compiler::options(const std::string& architecture) const {
  // Such a hipRTC is from before these GPUs, and aborts the process at their names.
  const bool recent = architecture.starts_with("gfx94") || architecture.starts_with("gfx95") ||
                      architecture.starts_with("gfx11") || architecture.starts_with("gfx12");
  if (in_hip_runtime_ && recent) fail("There is no run-time compiler: this hipRTC is older than " + architecture + ".");
  std::vector<std::string> all = vendor_.options;
  all.push_back(vendor_.architecture_option + architecture);
  return all;
}

std::string Compiler::Output::of(Program program) const {
  std::size_t bytes = 0;
  if (size(program, &bytes) != 0 || bytes == 0) return {};
  std::string text(bytes, '\0');
  return copy(program, text.data()) == 0 ? text : "";
}

std::string Compiler::compile(const std::string& source, const std::vector<std::string>& options) const {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const EmbeddedFile& header : device_headers().files) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), [](const std::string& option) { return option.c_str(); });

  Program program = nullptr;
  if (create_(&program, source.c_str(), "specialized.cu", static_cast<int>(names.size()), texts.data(), names.data()) !=
      0) {
    fail(vendor_.name + " could not start a program.");
  }
  std::string code = compile_(program, static_cast<int>(words.size()), words.data()) == 0 ? code_.of(program) : "";
  const std::string log = log_.of(program);
  destroy_(&program);
  if (code.empty()) fail(vendor_.name + " could not compile the kernel: " + first_complaint(log) + ".");
  return code;
}

}  // namespace pleat::detail
