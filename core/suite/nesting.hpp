// How deep a TOML text nests, found before it is parsed: toml++ recurses once for each part of a dotted key,
// with no limit.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace gpuvet {

// The offset at which brackets, or the parts of one key, first go past `limit`.
std::optional<size_t> find_deep_nesting(std::string_view text, int limit);

}  // namespace gpuvet
