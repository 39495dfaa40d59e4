// Text files that are built into the library, so that it needs none beside it. embed.cmake writes the definitions.
#pragma once

#include <span>

namespace pleat::detail {

struct EmbeddedFile {
  const char* name;
  const char* text;
};

struct EmbeddedFiles {
  std::span<const EmbeddedFile> files;
  const char* digest;  // Of all names and texts.
};

// Each is named as `#include <...>` spells it, and so are the headers that it includes.
EmbeddedFiles device_headers();
EmbeddedFiles tuning_data();

}  // namespace pleat::detail
