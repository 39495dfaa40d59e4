#include "planner.hpp"

#include "refusal.hpp"

namespace pleat::detail {

Configuration Operation::choose(Provenance& provenance) const {
  if (kernel_.empty()) {
    const auto judge_record = [this](const Configuration& record, const Key& key) { return judge(record, key); };
    if (auto record = find_record(device_, keys_, db_, judge_record, provenance)) return *std::move(record);
  }
  std::optional<Configuration> guessed = guess(kernel_, provenance);
  if (!kernel_.empty()) provenance = {.level = TuningLevel::forced, .warnings = provenance.warnings};
  if (guessed) return *std::move(guessed);

  std::string names;
  const std::vector<KernelVerdict> all = verdicts();
  for (const auto& [name, objection] : all) {
    if (name == kernel_) reject("The kernel ", name, " cannot run this problem. ", objection);
    if (kernel_.empty() && name.ends_with("_wide")) reject("No kernel can run this problem. ", objection);
    if (objection.empty()) (names += names.empty() ? " These can run it: " : ", ") += name;
  }
  if (!kernel_.empty())
    reject("The device ", device_.spelling(), " has no kernel named '", kernel_, "' for this problem.", names,
           names.empty() ? "" : ".");
  const bool cuda = device_.kind() == Device::Kind::cuda;
  reject("This build has no kernels of this type for the device ", device_.spelling(), ".",
         cuda ? " Build with " + device_.architecture() +
                    "'s number in PLEAT_CUDA_ARCHITECTURES, and the type in PLEAT_GPU_TYPES."
              : "");
}

std::shared_ptr<Planned> Operation::laid_out(Configuration configuration, Provenance provenance) const {
  auto planned = std::make_shared<Planned>(Planned{device_, std::move(configuration), std::move(provenance)});
  lay_out(*planned);
  return planned;
}

std::shared_ptr<const Planned> Operation::plan() {
  Provenance provenance;
  Configuration configuration = choose(provenance);
  const std::shared_ptr<Planned> planned = laid_out(std::move(configuration), std::move(provenance));
  if (planned->provenance.why_not_specialized.empty()) return planned;

  // A specialised record may have no built-in kernel, and says nothing of one's speed.
  for (Key& key : keys_) key.specialized = false;
  provenance = {.warnings = planned->provenance.warnings};
  configuration = choose(provenance);
  provenance.why_not_specialized = planned->provenance.why_not_specialized;
  return laid_out(std::move(configuration), std::move(provenance));
}

std::shared_ptr<const Planned> Operation::plan(const Configuration& configuration) const {
  if (judge(configuration, key()) != Suitability::usable)
    reject("The kernel ", configuration.kernel, " cannot run this problem in that configuration.");
  const auto planned = laid_out(configuration, {.level = TuningLevel::forced});
  if (!planned->provenance.why_not_specialized.empty()) reject(planned->provenance.why_not_specialized);
  return planned;
}

OwnedLauncher Operation::specialized(Source source, Planned& planned) const {
  Provenance& provenance = planned.provenance;
  if (!provenance.why_not_specialized.empty()) return nullptr;
  source.min_blocks = planned.configuration.min_blocks;
  Specialized result = specialize(device_, source, db_);
  provenance.specialized = result.launcher != nullptr;
  provenance.why_not_specialized = result.why_not;
  if (!result.warning.empty()) provenance.warnings.push_back(result.warning);
  return result.launcher;
}

}  // namespace pleat::detail
