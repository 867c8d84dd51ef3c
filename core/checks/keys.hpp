// Reading the keys of a kind whose checks each choose one thing to do, such as a `behaviour`.
#pragma once

#include <fmt/core.h>

#include "core/checks/common_keys.hpp"
#include "core/checks/kind.hpp"

namespace gpuvet {

// The position among its choices of the value of a key that must be there. Nothing after a mistake.
std::optional<size_t> required_choice(Keys keys, const Section& section, std::string_view key);

// Notes each of the kind's keys that is written, and that the behaviour does not take.
void refuse_unused(Keys keys, const Section& section, std::string_view behaviour);

// Each of these leaves the default where the key is absent.

template <class Choice>
void read_choice(Keys keys, const Section& section, std::string_view key, Choice& value) {
  const Names names = section.choices(key);
  if (const auto chosen = keys.reader.choice(keys.table.find(key), names, fmt::format("value of {}", key)))
    value = static_cast<Choice>(*chosen);
}

template <class Whole>
void read_whole(Keys keys, std::string_view key, std::uint64_t least, std::uint64_t most, Whole& value) {
  value = static_cast<Whole>(keys.reader.whole_number(keys.table.find(key), least, most).value_or(value));
}

// A list, whose items `read` turns into values.
template <class Value>
void read_items(Keys keys, std::string_view key, std::vector<Value>& values, const auto& read) {
  const Node* list = keys.table.find(key);
  if (list == nullptr) return;
  values.clear();
  for (const Node* item : keys.reader.one_or_more(list)) values.push_back(read(item));
  if (values.empty()) keys.reader.mistake(list->place, "the list is empty, so nothing would be tried");
}

void read_list(Keys keys, std::string_view key, std::uint64_t least, std::uint64_t most,
               std::vector<std::uint64_t>& values);

}  // namespace gpuvet
