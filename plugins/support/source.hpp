// Handing a program's text to a compiler.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "core/base/string_literal.hpp"
#include "core/base/text.hpp"

namespace gpuvet::plugin {

// The file name that diagnostics give to all that a plugin appends to a source.
inline constexpr std::string_view appendix_name = "<name expressions>";

// Gives the text its name in diagnostics and in __FILE__, even where it is compiled from a temporary copy.
// A byte order mark is dropped, since it would no longer come first.
inline std::string as_file(std::string_view name, std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return fmt::format("#line 1 {}\n{}", string_literal(name), text);
}

}  // namespace gpuvet::plugin
