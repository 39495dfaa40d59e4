#include "streaming.hpp"

#include <algorithm>
#include <pleat/tensor_operation/kernel/block_size.hpp>

namespace pleat::detail {

int Streaming::widest_bytes(const std::string& kernel, int most, bool specialized) const {
  if (!uses_vectors(kernel)) return objection(kernel, 1).empty() ? element_bytes_ : 0;
  for (int bytes = built_in_vector_bytes; bytes >= (specialized ? 2 * element_bytes_ : built_in_vector_bytes);
       bytes /= 2) {
    if (bytes <= most && objection(kernel, bytes / element_bytes_).empty()) return bytes;
  }
  return 0;
}

std::vector<KernelVerdict> Streaming::verdicts() const {
  std::vector<KernelVerdict> all;
  for (const std::string& kernel : kernels()) {
    const int width = uses_vectors(kernel) ? built_in_vector_bytes / element_bytes_ : 1;
    all.push_back(
        {kernel, widest_bytes(kernel, built_in_vector_bytes, key().specialized) != 0 ? "" : objection(kernel, width)});
  }
  std::ranges::stable_partition(all, [](const KernelVerdict& verdict) { return verdict.objection.empty(); });
  return all;
}

std::optional<Configuration> Streaming::guess(const std::string& kernel, Provenance& provenance) const {
  const Configuration defaults = default_configuration(device_, key().operation, provenance);
  const int threads = is_block_size(defaults.threads) ? defaults.threads : most_block_size;
  for (const std::string& name : kernels()) {
    if (!kernel.empty() && name != kernel) continue;
    const int bytes =
        widest_bytes(name, kernel.empty() ? defaults.vector_bytes : built_in_vector_bytes, key().specialized);
    if (bytes != 0) return completions({.kernel = name, .threads = threads, .vector_bytes = bytes}).front();
  }
  return {};
}

Suitability Streaming::judge(const Configuration& configuration, const Key& key) const {
  const int bytes = configuration.vector_bytes;
  const bool sound = std::ranges::count(kernels(), configuration.kernel) == 1 && is_block_size(configuration.threads) &&
                     bytes > 0 && widest_bytes(configuration.kernel, bytes, key.specialized) == bytes;
  return sound ? judge_rest(configuration) : Suitability::stale;
}

std::vector<Configuration> Streaming::candidates() const {
  Provenance ignored;
  std::vector<Configuration> all{guess("", ignored).value_or(Configuration{})};
  for (const std::string& kernel : kernels()) {
    for (int bytes = widest_bytes(kernel, built_in_vector_bytes, key().specialized); bytes != 0;
         bytes = uses_vectors(kernel) ? widest_bytes(kernel, bytes / 2, key().specialized) : 0) {
      for (const int threads : {256, 128, 512, 64}) {
        for (const Configuration& each : completions({.kernel = kernel, .threads = threads, .vector_bytes = bytes})) {
          if (std::ranges::count(all, each) == 0) all.push_back(each);
        }
      }
    }
  }
  return all;
}

void Streaming::add_step(Planned& planned, Step stand_in, const std::function<OwnedLauncher()>& make) {
  planned.routes[1].steps.push_back(stand_in);
  const Alignments own{alignment_at(stand_in.source.offset), alignment_at(stand_in.second.offset),
                       alignment_at(stand_in.result.offset)};
  if (make && own.meet(planned.routes[0].needs)) stand_in.launcher = make();
  planned.routes[0].steps.push_back(std::move(stand_in));
}

}  // namespace pleat::detail
