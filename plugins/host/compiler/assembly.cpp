#include "plugins/host/compiler/assembly.hpp"

#include <charconv>

#include "plugins/support/text.hpp"

namespace gpuvet::host {

using plugin::split_at_any;

Symbols read_symbols(std::string_view assembly) {
  Symbols symbols;
  Symbol* current = nullptr;
  std::string_view section;
  for (const std::string_view line : split_at_any(assembly, "\n")) {
    const std::vector<std::string_view> words = split_at_any(line, " \t,:@()[]+*\"");
    if (words.empty() || words[0].starts_with('#') || words[0].starts_with("//")) continue;
    const std::string_view first = words[0];
    if (line.starts_with(first) && line.substr(first.size()).starts_with(':')) {
      // GCC moves a function's unlikely paths under a label of their own.
      if (first.starts_with(".L") || first.ends_with(".cold")) continue;
      current = &symbols[first];
      current->section = section;
    } else if (first == ".text" || first == ".data" || first == ".bss") {
      section = first;
    } else if (first == ".section" && words.size() > 1) {
      section = words[1];
      if (section.starts_with(".debug")) current = nullptr;
    } else if ((first == ".size" || first == ".comm") && words.size() > 2) {
      std::from_chars(words[2].data(), words[2].data() + words[2].size(), symbols[words[1]].size);
    } else if (words.size() == 3 && (first == ".set" || words[1] == "=")) {
      symbols[first == ".set" ? words[1] : first].uses.push_back(words[2]);
    } else if (current != nullptr && (!first.starts_with('.') || first == ".quad" || first == ".xword")) {
      current->uses.insert(current->uses.end(), words.begin() + 1, words.end());
    }
  }
  return symbols;
}

std::set<std::string_view> reachable_from(const Symbols& symbols, std::string_view root) {
  std::set<std::string_view> reached;
  std::vector<std::string_view> pending = {root};
  while (!pending.empty()) {
    const auto found = symbols.find(pending.back());
    pending.pop_back();
    if (found == symbols.end() || !reached.insert(found->first).second) continue;
    pending.insert(pending.end(), found->second.uses.begin(), found->second.uses.end());
  }
  return reached;
}

}  // namespace gpuvet::host
