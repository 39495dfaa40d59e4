// Tells the user where a kernel came from.
#pragma once

#include <pleat/runtime/provenance.hpp>
#include <string>

namespace pleat::driver {

// As JSON spells it.
const char* name_of(TuningLevel level);

// In sentences, one a line.
std::string describe(const Provenance& provenance);

// On standard error. A command gives only the first of all its warnings about the store.
void warn_about_store(const std::string& sentence);
// That, and each distinct reason for not specialising, once.
void warn_of(const Provenance& provenance);

}  // namespace pleat::driver
