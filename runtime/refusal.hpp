// Sentences about bad arguments.
#pragma once

#include <array>
#include <charconv>
#include <pleat/utility/error.hpp>
#include <string>
#include <type_traits>

namespace pleat::detail {

// Joins words and numbers.
template <class... Pieces>
std::string sentence(const Pieces&... pieces) {
  std::string text;
  const auto append = [&]<class Piece>(const Piece& piece) {
    if constexpr (std::is_floating_point_v<Piece>) {
      // std::to_string would write six decimals, whatever the number needs.
      std::array<char, 32> digits{};
      text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), piece).ptr);
    } else if constexpr (std::is_arithmetic_v<Piece>) {
      text += std::to_string(piece);
    } else {
      text += piece;
    }
  };
  (append(pieces), ...);
  return text;
}

template <class... Pieces>
[[noreturn]] void reject(const Pieces&... pieces) {
  throw Error(Error::Kind::invalid_argument, sentence(pieces...));
}

}  // namespace pleat::detail
