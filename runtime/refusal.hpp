// Sentences about bad arguments.
#pragma once

#include <pleat/utility/error.hpp>
#include <string>
#include <type_traits>

namespace pleat::detail {

// Joins words and numbers.
template <class... Pieces>
std::string sentence(const Pieces&... pieces) {
  std::string text;
  const auto append = [&]<class Piece>(const Piece& piece) {
    if constexpr (std::is_arithmetic_v<Piece>) {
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
