#include "core/checks/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuvet {

void refuse_unused(Keys keys, const Kind& kind, std::string_view behaviour, const Names& taken) {
  for (const Entry& entry : keys.table.entries()) {
    const auto is_among = [&](const Names& names) { return std::ranges::count(names, entry.key) != 0; };
    const bool is_ours = is_among(kind.setup_keys) || is_among(kind.expectation_keys);
    if (!is_ours || entry.key == "behaviour" || is_among(taken)) continue;
    keys.reader.mistake(entry.place, fmt::format(R"("{}" has no effect on {}, which takes {})", entry.key,
                                                 behaviour, fmt::join(taken, ", ")));
  }
}

void read_list(Keys keys, std::string_view key, std::uint64_t least, std::uint64_t most,
               std::vector<std::uint64_t>& values) {
  read_items(keys, key, values,
             [&](const Node* item) { return keys.reader.whole_number(item, least, most).value_or(least); });
}

}  // namespace gpuvet
