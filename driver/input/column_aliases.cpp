#include "column_aliases.hpp"

#include <algorithm>
#include <string>

#include "strings.hpp"

namespace pleat::driver {
namespace {

// Words are separated by spaces, and hold only letters and digits.
struct Aliases {
  std::string_view column;
  std::string_view whole;  // Each counts only as the whole title.
  std::string_view stems;  // Each may have qualifiers on both sides.
};

constexpr Aliases aliases[] = {
    {"", "trans transpose transposed istransposed deconv convmode",
     "outputpad outputpadding outpad outpadding transoutputpad"},
    {"padding_mode", "padmode paddingmode", ""},
    {"upsample", "upsampling upscale scalefactor", "upsample"},
    {"n", "n b bs mb images", "batch"},
    {"k", "k oc co cout outc kout filters numfilters nfilters", "outchannel outputchannel channelsout outch"},
    {"c", "c ic ci cin inc", "channel inputchannel inch"},
    {"groups", "g gs ng grp grps cardinality depthwise", "group"},
    {"input", "h w hw ih iw hi wi di hin win inh inw resolution spatialdim", "input image height width depth"},
    {"filter", "r x y z rs kd kh kw ks fd fh fw fs ksize", "filter fil kernel window"},
    {"stride", "s u v sh sw sx sy st str", "stride strid striding"},
    {"pad_right", "padright paddingright padend paddingend padsend", ""},
    {"pad", "p q pd ph pw px py", "pad padding"},
    {"dilation", "d l j dd dh dw", "dilation dilate dilated dil atrous"},
    {"dtype", "dt prec", "dtype datatype elementtype precision"},
    {"math", "mathtype mathmode", ""},
    {"layout", "dataformat memoryformat tensorformat channelslast outlayout outputlayout",
     "layout datalayout inputlayout fillayout filterlayout"},
    {"direction", "dir pass forw", "direction"},
};

constexpr std::string_view qualifiers =
    "conv num number no of n in mini feature per s size count rate factor shape dim len length amount value "
    "d h w x y z depth height width vertical horizontal 0 1 2 3 "
    "l r t b left right top bottom front back begin start end before after lo hi";

constexpr std::size_t longest_alias = 32;

template <class Test>
bool any_word(std::string_view words, const Test& test) {
  return !words.empty() && std::ranges::any_of(split(words, ' '), test);
}

bool is_only_qualifiers(std::string_view part) {
  return part.empty() || any_word(qualifiers, [&](std::string_view qualifier) {
           return part.starts_with(qualifier) && is_only_qualifiers(part.substr(qualifier.size()));
         });
}

bool is_qualified(std::string_view stem, std::string_view title) {
  const std::size_t at = title.find(stem);
  return at != std::string_view::npos && is_only_qualifiers(title.substr(0, at)) &&
         is_only_qualifiers(title.substr(at + stem.size()));
}

// One letter is added, dropped or changed, or two have changed places.
bool is_misspelling(std::string_view title, std::string_view name) {
  const auto [from, to] = std::ranges::mismatch(title, name);
  std::string_view a(from, title.end());
  std::string_view b(to, name.end());
  for (; !a.empty() && !b.empty() && a.back() == b.back(); b.remove_suffix(1)) a.remove_suffix(1);
  return (a.size() <= 1 && b.size() <= 1) || (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
}

// Without punctuation, or a unit or remark in brackets.
std::string letters_of(std::string_view title) {
  std::string letters(title.substr(0, title.find_first_of("([", 1)));
  std::erase_if(letters, [](char c) {
    return static_cast<unsigned char>(c) < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9');
  });
  return letters;
}

}  // namespace

std::optional<std::string_view> column_meant_by(std::string_view title) {
  const std::string letters = letters_of(title);
  if (letters.size() > longest_alias) return std::nullopt;
  for (const Aliases& each : aliases) {
    if (any_word(each.whole, [&](std::string_view word) { return word == letters; })) return each.column;
  }
  for (const Aliases& each : aliases) {
    if (any_word(each.stems, [&](std::string_view stem) { return is_qualified(stem, letters); })) return each.column;
  }
  for (const std::string_view name : {"groups", "stride", "dilation", "layout", "direction"}) {
    if (is_misspelling(letters, name)) return name;
  }
  return is_misspelling(letters, "padding") ? std::optional<std::string_view>("pad") : std::nullopt;
}

bool is_vague_title(std::string_view title) {
  return any_word("type format mode op kind phase kernel", [&](std::string_view word) { return word == title; });
}

}  // namespace pleat::driver
