// JSON and CSV, for programs. Both hold the same fields.
#include <array>

#include "driver/harness/text.hpp"
#include "driver/input/strings.hpp"
#include "fields.hpp"
#include "formats.hpp"

namespace pleat::driver {
namespace {

constexpr std::array csv_columns{
    "name",    "direction",   "dtype",        "math",         "layout",          "device",       "emulated",
    "kernel",  "input_shape", "filter_shape", "output_shape", "workspace_bytes", "verified",     "sampled",
    "time_us", "tflops",      "gbps",         "peer_us",      "speedup",         "tuning_level", "specialized"};

Json fields_of(const Outcome& outcome) {
  const Convolution& problem = outcome.job.problem;
  Json fields;
  fields["name"] = outcome.job.name;
  fields["direction"] = name_of(outcome.direction);
  fields["dtype"] = name_of(problem.type);
  if (problem.type == DataType::fp32) fields["math"] = name_of(problem.math);
  fields["layout"] = name_of(problem.input.layout, problem.axes.size());
  fields["device"] = outcome.device.spelling();
  fields["emulated"] = outcome.emulated();
  fields["kernel"] = outcome.kernel;
  add_provenance(fields, outcome.provenance);
  fields["input_shape"] = outcome.geometry.input.lengths;
  fields["filter_shape"] = outcome.geometry.filter.lengths;
  fields["output_shape"] = outcome.geometry.output.lengths;
  fields["workspace_bytes"] = outcome.workspace_bytes;
  add_verdict(fields, outcome.verdict);
  if (outcome.microseconds) {
    fields["time_us"] = *outcome.microseconds;
    fields["tflops"] = or_null(outcome.tflops());
    fields["gbps"] = or_null(outcome.gbps());
  }
  if (outcome.peer) add_peer(fields, *outcome.peer, outcome.speedup());
  return fields;
}

Json fields_of(const char* event, const Subject& subject) {
  const detail::Key& key = subject.key;
  return {{"event", event},
          {"name", subject.name},
          {"operation", key.operation},
          {"type", key.type},
          {"layout", key.layout},
          {"problem", key.problem},
          {"specialized", key.specialized},
          {"device", subject.device.spelling()}};
}

std::string csv_text(std::string cell) {
  // A spreadsheet would run these as formulas.
  if (cell.find_first_of("=+-@\t\r") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  replace_all(cell, "\"", "\"\"");
  return text("\"{}\"", cell);
}

std::string csv_cell(const Json& value) {
  if (value.is_string()) return csv_text(printable(value.get<std::string>(), "\t\n"));
  if (value.is_array()) return joined(value.get<Shape>(), "x");
  if (value.is_number_float()) return text("{:.6g}", value.get<double>());
  return value.is_null() ? "" : value.dump();
}

}  // namespace

std::string json_line(const Outcome& outcome) { return dump(fields_of(outcome)); }

std::string json_line(const Subject& subject, const detail::Attempt& attempt) {
  Json fields = fields_of("candidate", subject);
  fields.update(Json::parse(detail::to_json(attempt)));
  return dump(fields);
}

std::string json_line(const Subject& subject, const SearchResult& result) {
  Json fields = fields_of("result", subject);
  fields["tried"] = result.tried;
  fields["resumed"] = result.resumed;
  fields["left"] = result.left;
  if (result.best) fields.update(Json::parse(detail::to_json(*result.best)));
  return dump(fields);
}

std::string json_line(const Device& device) {
  Json fields;
  fields["device"] = device.spelling();
  fields["name"] = device.name();
  fields["architecture"] = device.architecture();
  fields["multiprocessors"] = device.multiprocessors();
  fields["emulated"] = device.kind() == Device::Kind::emulator;
  return dump(fields);
}

std::string csv_header() {
  std::string line;
  for (const char* column : csv_columns) line.append(column) += ',';
  line.pop_back();
  return line;
}

std::string csv_row(const Outcome& outcome) {
  Json fields = fields_of(outcome);
  std::string line;
  for (const char* column : csv_columns) line.append(csv_cell(fields[column])) += ',';
  line.pop_back();
  return line;
}

}  // namespace pleat::driver
