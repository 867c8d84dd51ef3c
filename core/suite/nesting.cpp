#include "core/suite/nesting.hpp"

#include <algorithm>

namespace gpuvet {
namespace {

// The offset of its last quote, or the end of the text.
size_t end_of_string(std::string_view text, size_t start) {
  const char quote = text[start];
  const std::string_view triple = quote == '"' ? R"(""")" : "'''";
  const bool is_long = text.substr(start).starts_with(triple);
  for (size_t at = start + (is_long ? triple.size() : 1); at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (text[at] == quote && !is_long) {
      return at;
    } else if (text[at] == quote && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;  // it may end in quotes of its own
    }
  }
  return text.size();
}

}  // namespace

std::optional<size_t> find_deep_nesting(std::string_view text, int limit) {
  int brackets = 0;
  int dots = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"':
      case '\'':
        at = end_of_string(text, at);
        break;
      case '#':
        at = std::min(text.find('\n', at), text.size()) - 1;
        break;
      case '[':
      case '{':
        if (++brackets > limit) return at;
        break;
      case ']':
      case '}':
        --brackets;
        break;
      case '.':
        if (++dots > limit) return at;
        break;
      case '\n':
      case ',':
      case '=':
        dots = 0;
        break;
      default:
        break;
    }
  }
  return std::nullopt;
}

}  // namespace gpuvet
