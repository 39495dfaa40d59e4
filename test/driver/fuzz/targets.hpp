// What the fuzzers do with their bytes. A parser may refuse them, with an Error. Any other exception is a finding.
#pragma once

#include <string>

namespace pleat::driver::fuzz {

void csv_list(const std::string& bytes);
void miopen_log(const std::string& bytes);
void npy(const std::string& bytes);
// Each line is a word of the command.
void flags(const std::string& bytes);

}  // namespace pleat::driver::fuzz
