#include "npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <istream>
#include <numeric>
#include <ostream>
#include <pleat/utility/convert.hpp>

#include "driver/harness/text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 1 << 20;

std::int64_t size_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

std::string as_tuple(const Shape& shape) { return text("({}{})", joined(shape), shape.size() == 1 ? "," : ""); }

std::string read_up_to(std::istream& stream, std::size_t count) {
  std::string bytes(count, 0);
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::uint64_t bits_in(std::string_view bytes, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits = bits << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return bits;
}

// A Python dictionary, as text.
std::string read_header(std::istream& stream) {
  const auto read_all = [&](std::size_t count) {
    std::string bytes = read_up_to(stream, count);
    if (bytes.size() < count)
      refuse("It is cut off in its header: {} more bytes were expected, and {} found.", count, bytes.size());
    return bytes;
  };
  const std::string start = read_up_to(stream, magic.size());
  if (start.starts_with("PK"))
    refuse("It is a .npz or another zip archive, but must be one array, as numpy.save writes.");
  if (start != magic) {
    refuse("It does not start as a .npy file does. Write it with numpy.save. MIOpenDriver's raw files are not read.");
  }
  const int version = static_cast<unsigned char>(read_all(2)[0]);
  if (version < 1 || version > 3) refuse("Its format has version {}, but must have 1, 2 or 3.", version);
  const std::uint64_t length = bits_in(read_all(version == 1 ? 2 : 4), false);
  if (length > longest_header) refuse("Its header claims {} bytes, but may have at most 1 MiB.", length);
  std::string header = read_all(length);
  std::erase_if(header, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  std::ranges::replace(header, '"', '\'');
  return header;
}

// The rest of the header, from the key's value on.
std::string_view value_of(std::string_view header, const char* key) {
  const std::string label = text("'{}':", key);
  const std::size_t at = header.find(label);
  if (at == none) refuse("Its header has no '{}'.", key);
  return header.substr(at + label.size());
}

Shape shape_in(std::string_view header) {
  const std::string_view value = value_of(header, "shape");
  if (!value.starts_with('(') || value.find(')') == none) refuse("Its shape is {}, but must be a tuple.", quote(value));
  std::vector<std::string_view> parts = split(value.substr(1, value.find(')') - 1), ',');
  if (parts.back().empty()) parts.pop_back();
  Shape shape;
  for (std::string_view part : parts) {
    if (part.ends_with('L')) part.remove_suffix(1);  // As Python 2 wrote it.
    const auto length = whole_number(part);
    if (!length) refuse("Its shape holds {}, but must hold whole numbers.", quote(part));
    shape.push_back(*length);
  }
  return shape;
}

bool is_in_fortran_order(std::string_view header) {
  const std::string_view value = value_of(header, "fortran_order");
  if (!value.starts_with("True") && !value.starts_with("False")) refuse("Its fortran_order is neither True nor False.");
  return value.starts_with("True");
}

struct ElementType {
  bool big_endian;
  char kind;
  std::size_t bytes;

  [[nodiscard]] double decode(std::string_view element) const {
    const std::uint64_t bits = bits_in(element, big_endian);
    const std::size_t unused = 64 - 8 * bytes;
    if (kind == 'i') return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    if (kind != 'f') return static_cast<double>(bits);
    if (bytes == 2) return convert<float>(float16{static_cast<std::uint16_t>(bits)});
    return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
};

ElementType type_in(std::string_view header) {
  constexpr std::array<std::string_view, 12> known{"f2", "f4", "f8", "i1", "i2", "i4",
                                                   "i8", "u1", "u2", "u4", "u8", "b1"};
  const std::string_view value = value_of(header, "descr");
  if (!value.starts_with('\'')) refuse("It holds records, but must hold plain numbers.");
  const std::string_view type = value.substr(1, value.find('\'', 1) - 1);
  const std::string_view code = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  if (std::ranges::count(known, code) == 0) {
    refuse("Its type is {}, but must be a float, an integer or a boolean of at most 8 bytes.", quote(type));
  }
  return {type.starts_with('>'), code[0], static_cast<std::size_t>(code[1] - '0')};
}

// In pieces, so that memory is taken only for values that are there.
std::vector<double> read_values(std::istream& stream, const ElementType& type, std::size_t count) {
  std::vector<double> values;
  while (values.size() < count) {
    const std::size_t wanted = std::min<std::size_t>(count - values.size(), 1 << 16) * type.bytes;
    const std::string bytes = read_up_to(stream, wanted);
    if (bytes.size() < wanted) {
      refuse("It is cut off: {} bytes of data were expected, and {} found.", count * type.bytes,
             values.size() * type.bytes + bytes.size());
    }
    for (std::size_t at = 0; at < wanted; at += type.bytes) {
      values.push_back(type.decode(std::string_view(bytes).substr(at, type.bytes)));
    }
  }
  if (!read_up_to(stream, 1).empty())
    refuse("It goes on after the {} bytes of data that were expected.", count * type.bytes);
  return values;
}

}  // namespace

std::vector<double> read_npy(std::istream& stream, const Shape& shape) {
  const std::string header = read_header(stream);
  const ElementType type = type_in(header);
  const bool fortran_order = is_in_fortran_order(header);
  if (const Shape found = shape_in(header); found != shape) {
    refuse("Its shape is {}, but must be {}.", found.size() <= 8 ? as_tuple(found) : "of a high rank", as_tuple(shape));
  }
  std::vector<double> values = read_values(stream, type, size_of(shape));
  if (!fortran_order) return values;
  Shape strides(shape.size());
  std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), std::int64_t{1}, std::multiplies{});
  return in_c_order(values, shape, strides);
}

void write_npy(std::ostream& stream, const Shape& shape, std::span<const double> values, bool integers) {
  static_assert(std::endian::native == std::endian::little);
  const auto write = [&](auto number) { stream.write(reinterpret_cast<const char*>(&number), sizeof number); };
  std::string header =
      text("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", integers ? "<i4" : "<f4", as_tuple(shape));
  // The data start at a multiple of 64 bytes.
  header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ') += '\n';
  stream << magic << '\1' << '\0';
  write(static_cast<std::uint16_t>(header.size()));
  stream << header;
  for (const double value : values)
    integers ? write(static_cast<std::int32_t>(value)) : write(static_cast<float>(value));
}

std::vector<double> in_c_order(std::span<const double> values, const Shape& shape, const Shape& strides) {
  std::vector<double> ordered(values.size());
  for (std::int64_t index = 0; index < std::ssize(ordered); ++index) {
    std::int64_t rest = index;
    std::int64_t offset = 0;
    for (std::size_t i = shape.size(); i-- > 0; rest /= shape[i]) offset += rest % shape[i] * strides[i];
    ordered[index] = values[offset];
  }
  return ordered;
}

}  // namespace pleat::driver
