#include "code.hpp"

#include <cstring>

#include "../embed/embedded.hpp"
#include "../tuning/store.hpp"
#include "compiler.hpp"

namespace pleat::detail {
namespace {

LaunchFacts facts_in(const std::string& code) {
  LaunchFacts facts;
  const std::size_t start = code.find(facts.mark);
  if (start == std::string::npos || code.size() - start < sizeof(facts)) {
    throw Error(Error::Kind::device_fault, "The compiled kernel does not say how to launch it.");
  }
  std::memcpy(&facts, code.data() + start, sizeof(facts));
  return facts;
}

}  // namespace

std::string text_of(const Source& source) {
  const std::string bounds = source.min_blocks > 0
                                 ? "PLEAT_FIXED_BOUNDS(threads_of<Fixed>, " + std::to_string(source.min_blocks) + ")"
                                 : "PLEAT_RELAXED_BOUNDS(threads_of<Fixed>)";
  std::string text = "#include <" + source.header + ">\n#include <jit/entry.hpp>\n";
  text += "namespace pleat::detail {\nstruct Fixed {\n";
  text += "  using Recipe = " + source.recipe + ";\n";
  text += "  PLEAT_HOST_DEVICE static constexpr Recipe::Work work() { return " + source.work + "; }\n";
  return text + "};\nPLEAT_DEFINE_ENTRY(Fixed, " + bounds + ")\n}\n";
}

std::string compile_here(const std::string& architecture, const std::string& text) {
  const Compiler& compiler = Compiler::for_architecture(architecture);
  return compiler.compile(text, compiler.options(architecture));
}

Code code_for(const std::string& architecture, const Source& source, const std::string& db) {
  const Compiler& compiler = Compiler::for_architecture(architecture);
  const std::vector<std::string> options = compiler.options(architecture);
  const std::string text = text_of(source);

  std::string label = "Compiler: " + compiler.version() + "\nHeaders: " + device_headers().digest + "\nOptions:";
  for (const std::string& option : options) (label += ' ') += option;
  label += '\n' + text + '\0';

  const Store store(db);
  Store::File file = store.read(Store::Shelf::code, label);
  Code code{.bytes = file.body ? std::move(*file.body) : compile_text(architecture, text),
            .cached = file.body.has_value(),
            .warning = file.warning};
  code.facts = facts_in(code.bytes);
  if (code.cached) return code;
  if (std::string warning = store.write(Store::Shelf::code, label, code.bytes); !warning.empty()) {
    code.warning = std::move(warning);
  }
  return code;
}

}  // namespace pleat::detail
