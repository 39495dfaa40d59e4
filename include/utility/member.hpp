// Lets a concept ask for a member template by its name, which a requires-expression cannot without calling it.
#pragma once

namespace pleat::detail {

template <class A, class B>
struct Both : A, B {};

}  // namespace pleat::detail

// Defines the concept has_NAME. In a class with two bases, a name is ambiguous if both have it.
#define PLEAT_MEMBER_CONCEPT(name) \
  struct With_##name {             \
    int name;                      \
  };                               \
  template <class T>               \
  concept has_##name = !requires(::pleat::detail::Both<T, With_##name> both) { both.name = 0; }
