#include "core/checks/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuvet {

std::optional<size_t> required_choice(Keys keys, const Section& section, std::string_view key) {
  return keys.reader.choice(keys.reader.required(keys.table, key), section.choices(key), key);
}

void refuse_unused(Keys keys, const Section& section, std::string_view behaviour) {
  for (const Entry& entry : keys.table.entries()) {
    if (const Key* key = section.find(entry.key); key == nullptr || key->is_for(behaviour)) continue;
    keys.reader.mistake(entry.place, fmt::format(R"("{}" has no effect on {}, which takes {})", entry.key,
                                                 behaviour, fmt::join(section.taken_by(behaviour), ", ")));
  }
}

void read_list(Keys keys, std::string_view key, std::uint64_t least, std::uint64_t most,
               std::vector<std::uint64_t>& values) {
  read_items(keys, key, values,
             [&](const Node* item) { return keys.reader.whole_number(item, least, most).value_or(least); });
}

}  // namespace gpuvet
