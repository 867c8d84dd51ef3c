#include "core/suite/document.hpp"

#include <fmt/format.h>

#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/suite/reader.hpp"
#include "core/suite/selection.hpp"
#include "core/suite/suite.hpp"
#include "core/suite/toml.hpp"

namespace gpuvet {

NodePtr read_document(const std::string& path, std::uint64_t newest_format, Mistakes& mistakes) {
  NodePtr document;
  try {
    document = parse_toml(read_file(path, max_text_file_bytes), mistakes);
  } catch (const std::system_error& error) {
    mistakes.add({}, error.what());
  }
  const Node* format = document ? document->find("format") : nullptr;
  if (const auto version = Reader({}, path, mistakes).whole_number(format, 1, INT32_MAX);
      version > newest_format) {
    mistakes.add(format->place,
                 fmt::format("the file is of format {}, and this gpuvet reads format {}; upgrade it",
                             *version, newest_format));
    return nullptr;
  }
  return document;
}

size_t print_mistakes(const Mistakes& mistakes, const std::string& path) {
  for (const std::string& line : mistakes.lines(path)) fmt::print(stderr, "{}\n", printable(line));
  return mistakes.found().size();
}

std::string find_config(std::string_view folder, std::string_view noun, const std::string& name) {
  if (name.find_first_of("/.") != std::string::npos) return name;
  std::set<std::string> shipped;
  for (const auto& entry :
       std::filesystem::directory_iterator(installation_root() / "share/gpuvet/config" / folder)) {
    if (entry.path().stem() == name) return entry.path();
    shipped.insert(entry.path().stem());
  }
  throw UsageError(fmt::format("unknown {} \"{}\"; give the path of a file, or one of {}", noun, name,
                               fmt::join(shipped, ", ")));
}

}  // namespace gpuvet
