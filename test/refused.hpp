#pragma once

#include <gmock/gmock.h>

#include <pleat/utility/error.hpp>
#include <string>

namespace pleat::test {

// The sentence with which the call is refused as an invalid argument, or "" if it is not.
template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
    return "";
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::invalid_argument) throw;
    return error.what();
  }
}

#define EXPECT_REFUSED(call, words) EXPECT_THAT(refusal_of([&] { call; }), testing::HasSubstr(words))

}  // namespace pleat::test
