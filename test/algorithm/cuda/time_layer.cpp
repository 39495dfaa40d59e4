// time_layer LIBRARY CHANNELS FILTERS SIDE TAPS NHWC verifies and times a compiled layer.cpp, and the library's
// specialised kernel for the same layer. It prints each kernel's name and microseconds.
#include <dlfcn.h>

#include <cstdio>
#include <pleat/tensor_operation/prepare.hpp>

#include "../../convolution/support.hpp"

int main(int count, char** words) try {
  using namespace pleat;
  if (count != 7) throw std::invalid_argument("It takes a library and five numbers.");
  void* symbol = dlsym(dlopen(words[1], RTLD_NOW), "prepare_layer");
  if (symbol == nullptr) throw std::invalid_argument(dlerror());
  const auto prepare_layer = [&](const Operands& operands) {
    Prepared* prepared = nullptr;
    reinterpret_cast<void (*)(const void*, const void*, void*, Prepared**)>(symbol)(operands.input, operands.filter,
                                                                                    operands.result, &prepared);
    return std::unique_ptr<Prepared>(prepared);
  };

  const Device device("cuda");
  const Convolution problem =
      test::square(128, std::stoi(words[2]), std::stoi(words[3]), std::stoi(words[4]), std::stoi(words[5]),
                   DataType::fp16, std::stoi(words[6]) != 0 ? Layout::nhwc : Layout::nchw);
  driver::Trial trial(problem, device, {});
  const auto report = [&](const std::string& kernel, const driver::Candidate& candidate) {
    if (const driver::Verdict verdict = trial.verify(candidate); !verdict.passed())
      throw std::runtime_error(verdict.fault);
    std::printf("%s %.2f\n", kernel.c_str(), trial.time(candidate));
  };

  std::unique_ptr<Prepared> looked_at;
  trial.run({[&](const Operands& operands, void* /*stream*/) { looked_at = prepare_layer(operands); }});
  report(looked_at->kernel(),
         {[&](const Operands& operands, void* stream) { prepare_layer(operands)->run(operands.workspace, stream); },
          looked_at->workspace_bytes()});
  const Plan plan(problem, device, {.specialize = true});
  if (!plan.provenance().specialized) throw std::runtime_error(plan.provenance().why_not_specialized);
  report(plan.kernel(), trial.candidate(plan));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
