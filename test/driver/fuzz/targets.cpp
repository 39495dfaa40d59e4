#include "targets.hpp"

#include <algorithm>
#include <sstream>

#include "driver/input/npy.hpp"
#include "driver/input/plain_text.hpp"
#include "driver/input/problem_list.hpp"
#include "driver/input/strings.hpp"

namespace pleat::driver::fuzz {
namespace {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

template <class Parse>
void allowing_refusal(const Parse& parse) {
  try {
    parse();
  } catch (const Error& error) {
    require(error.kind() == Error::Kind::invalid_argument, "a refusal is bad input");
    require(std::string_view(error.what()).ends_with('.'), "a refusal is a sentence");
  }
}

void check(const Job& job) {
  const Convolution& problem = job.problem;
  require(!job.name.empty() && !job.directions.empty(), "a job has a name and a direction");
  require(!problem.axes.empty() && problem.axes.size() <= 3, "the rank is 1 to 3");
  require(problem.batch >= 0 && problem.groups > 0 && problem.in_channels % problem.groups == 0, "counts are valid");
  for (const Axis& axis : problem.axes) {
    require(std::min({axis.input, axis.filter, axis.stride, axis.dilation}) > 0, "sizes are positive");
    require(std::min({axis.pad_left, axis.pad_right, axis.output_pad}) >= 0, "pads are not negative");
  }
}

void check(const std::vector<Entry>& entries, const std::string& all) {
  require(std::ranges::is_sorted(entries, {}, &Entry::line), "entries come in order");
  require(entries.empty() || entries.back().line <= split(all, '\n').size(), "each entry's line exists");
  for (const Entry& entry : entries) {
    require(entry.job ? entry.error.empty() : !entry.error.empty() || !entry.warning.empty(),
            "an entry says one thing");
    if (!entry.job) continue;
    check(*entry.job);
    const Job::Files& files = entry.job->files;
    require((files.input + files.filter + files.output_gradient + files.bias + files.result).empty(),
            "a list names no file");
  }
}

std::string as_text(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_plain_text(stream);
}

}  // namespace

void csv_list(const std::string& bytes) {
  allowing_refusal([&] {
    const std::string all = as_text(bytes);
    std::vector<Entry> entries;
    read_csv_list(all, {}, [&](Entry entry) { entries.push_back(std::move(entry)); });
    check(entries, all);
  });
}

void miopen_log(const std::string& bytes) {
  allowing_refusal([&] {
    const std::string all = as_text(bytes);
    std::vector<Entry> entries;
    read_miopen_log(all, {}, [&](Entry entry) { entries.push_back(std::move(entry)); });
    check(entries, all);
  });
}

void npy(const std::string& bytes) {
  for (const Shape& shape : {Shape{2, 3}, Shape{4}}) {
    allowing_refusal([&] {
      std::istringstream stream(bytes);
      require(read_npy(stream, shape).size() == (shape.size() == 2 ? 6 : 4), "the values fill the shape");
    });
  }
}

void flags(const std::string& bytes) {
  const std::vector<std::string_view> lines = split(bytes, '\n');
  const std::vector<std::string> words(lines.begin(), lines.end());
  allowing_refusal([&] { check(job_from(convolution_command(words))); });
}

}  // namespace pleat::driver::fuzz
