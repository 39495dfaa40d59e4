// Types and values as C++, for the run-time compiler. They are read inside namespace pleat::detail.
#pragma once

#include <bit>
#include <pleat/utility/array.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace pleat::detail {

template <class Named>
const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

// g++ and clang both end that in "Named = TYPE]".
template <class Named>
std::string spelled_type() {
  std::string_view signature = signature_with<Named>();
  signature.remove_prefix(signature.find("= ") + 2);
  return std::string(signature.substr(0, signature.rfind(']')));
}

template <class T>
void append_spelling(const T& value, std::string& text);

// An aggregate that is initialised from copies of this shows the type of each member, and so where it lies.
struct MemberSpeller {
  const char* whole;
  std::size_t& offset;
  std::string& text;

  template <class Member>
  operator Member() const {  // NOLINT(google-explicit-constructor)
    offset = round_up(offset, alignof(Member));
    const auto& member = *reinterpret_cast<const Member*>(whole + std::exchange(offset, offset + sizeof(Member)));
    append_spelling(member, text);
    text += ", ";
    return member;
  }
};

template <class T, class... Members>
concept MadeOf = requires { T{some<Members>()...}; };

template <class T, class... Spellers>
void spell_members(const MemberSpeller& next, const Spellers&... spellers) {
  if constexpr (MadeOf<T, Spellers..., MemberSpeller>) {
    spell_members<T>(next, spellers..., next);
  } else {
    static_cast<void>(T{spellers...});
  }
}

// A number, or an aggregate without bases as a braced list.
template <class T>
void append_spelling(const T& value, std::string& text) {
  if constexpr (std::is_enum_v<T>) {
    text += spelled_type<T>() + "{" + std::to_string(static_cast<int>(value)) + "}";
  } else if constexpr (same<T, float>) {
    text += "bit_cast<float>(" + std::to_string(std::bit_cast<uint32>(value)) + "U)";
  } else if constexpr (std::is_integral_v<T>) {
    text += std::to_string(value);
  } else if constexpr (requires { value.items; }) {
    text += "{{";
    for (const auto& item : value) append_spelling(item, text), text += ", ";
    text += "}}";
  } else {
    std::size_t offset = 0;
    text += '{';
    spell_members<T>({reinterpret_cast<const char*>(&value), offset, text});
    text += '}';
  }
}

template <class T>
std::string spelled(const T& value) {
  std::string text;
  append_spelling(value, text);
  return text;
}

}  // namespace pleat::detail
