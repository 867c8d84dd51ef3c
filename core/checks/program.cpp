#include "core/checks/program.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "core/base/files.hpp"
#include "core/base/string_literal.hpp"
#include "core/base/text.hpp"
#include "core/checks/common_keys.hpp"
#include "core/checks/outcome.hpp"
#include "core/checks/portable/portable.hpp"
#include "core/suite/suite.hpp"

namespace gpuvet {
namespace {

namespace fs = std::filesystem;

std::string inline_text(const Reader& reader, const Node* node) {
  const std::optional<std::string> text = reader.text(node);
  if (!text) return {};
  const Text& written = *node->as<Text>();
  const std::string& file = reader.file(node->place);
  // The spaces make a compiler's columns those of the file.
  std::string marked = line_directive(written.first_line, file) + std::string(written.first_column - 1, ' ');
  // A directive would change a raw string, and a param of several lines leaves the lines unknown.
  const bool can_mark = text->find("R\"") == std::string::npos &&
                        std::ranges::count(*text, '\n') == std::ssize(written.later_lines);
  if (!can_mark) return marked + *text + "\n";
  std::istringstream lines(*text + "\n");
  std::string line;
  for (const std::uint32_t next : written.later_lines) {
    std::getline(lines, line);
    marked += line;
    marked += '\n';
    if (!line.ends_with('\\')) marked += line_directive(next, file);
  }
  std::getline(lines, line);
  return marked + line + "\n";
}

NamedValues read_headers(const Reader& reader, const Node* table) {
  NamedValues headers;
  for (const Entry& header : reader.entries(table)) {
    const fs::path name = header.key;
    if (header.value->as<Table>()) {
      reader.mistake(header.place, R"(put a header's name in quotes, as in headers."util.h")");
    } else if (name.is_absolute() || !name.has_filename() || name != name.lexically_normal() ||
               header.key.starts_with("..") || header.key == "." || printable(header.key) != header.key) {
      reader.mistake(header.place, R"(a header's name is a relative path with no "." or ".." in it)");
    } else {
      headers[header.key] = inline_text(reader, header.value.get());
    }
  }
  return headers;
}

// A whole number that may depend on the device, with a stand-in for when there is none.
std::string read_computed(const Reader& reader, const Node& table) {
  if (!reader.table(&table, computed_macro_keys)) return {};
  const Node* value = reader.required(table, "value");
  const Node* stand_in = table.find("without_device");
  const auto is_unknown = [&](const Node* node) {
    const std::optional<Expression> expression = reader.expression(node);
    return expression && expression->needs_facts();
  };
  const Facts* facts = reader.scope().facts;
  const bool has_target = facts != nullptr && !facts->values.empty();
  if (is_unknown(stand_in) && has_target) {
    reader.mistake(stand_in->place, "this needs a device too");
  } else if (is_unknown(value) && stand_in == nullptr) {
    reader.missing(table, R"(the value depends on a fact; give "without_device", for gpuvet compile)");
  }
  return fmt::to_string(reader.whole_number(is_unknown(value) ? stand_in : value, 0, INT64_MAX).value_or(0));
}

// Directives, not -D options: those also reach NVRTC's own header, which a macro called T or N breaks.
std::string read_defines(const Reader& reader, const Node* table) {
  std::string directives;
  for (const Entry& define : reader.entries(table)) {
    const Node& value = *define.value;
    const std::string name = define.key.substr(0, define.key.find('('));
    if (!is_identifier(name)) {
      reader.mistake(define.place,
                     "a macro's name is made of letters, digits and _, and starts with no digit");
    } else if (value.as<Array>()) {
      reader.mistake(value.place,
                     "a macro's value is a number, a string or a boolean, or { value = EXPRESSION }");
    } else {
      const std::string text = value.as<Table>()  ? read_computed(reader, value)
                               : value.as<Text>() ? reader.text(&value).value_or("")
                                                  : spelling(value);
      directives += fmt::format("#undef {}\n{}#define {} {}\n", name,
                                line_directive(define.place.line, reader.file(define.place)), define.key,
                                boost::replace_all_copy(text, "\n", " \\\n"));
    }
  }
  return directives;
}

std::string read_source(const std::string& path) {
  try {
    std::string text = read_file(path, max_text_file_bytes);
    if (text.find('\0') == std::string::npos) return text;
  } catch (const std::system_error& error) {
    throw SuiteError(error.what());
  }
  throw SuiteError(fmt::format("{} holds a zero byte; if it is UTF-16, save it as UTF-8", path));
}

// Adds a table's keys to `unit`, which for a linked unit already holds what the check gives every unit, and
// then the unit to the program.
void read_unit(const Reader& reader, const Node& table, const std::string& shared_defines, Source unit,
               Program& program) {
  static const Names sources = source_keys.names("source");
  unit.path = reader.file();
  unit.text = shared_defines + read_defines(reader, table.find("defines"));
  if (const Entry* source = reader.one_of(table, sources); source == nullptr) {
    reader.missing(table, R"(the key "source" or "source_file" is missing)");
  } else if (source->key == "source") {
    unit.path = reader.file(source->place);
    unit.text += inline_text(reader, source->value.get());
  } else {
    unit.path = reader.path(source->value.get(), fs::file_type::regular).value_or("");
    program.unread.push_back(program.units.size());
    if (unit.path == reader.file(source->place))
      reader.mistake(source->value->place, "this is the suite file itself");
    unit.text += line_directive(1, unit.path);
    try {
      if (!unit.path.empty() && reader.scope().facts->values.empty())
        read_source(unit.path);  // while validating
    } catch (const SuiteError& error) {
      reader.mistake(source->value->place, error.what());
    }
  }
  for (auto& [name, text] : read_headers(reader, table.find("headers"))) unit.headers[name] = std::move(text);
  for (const Node* folder : reader.one_or_more(table.find("include_dirs"))) {
    unit.include_dirs.push_back(reader.path(folder, fs::file_type::directory).value_or(""));
  }
  std::ranges::move(reader.texts(table.find("options")), std::back_inserter(unit.options));
  program.units.push_back(std::move(unit));
}

}  // namespace

std::string line_directive(std::uint32_t line, const std::string& path) {
  return fmt::format("#line {} {}\n", line, string_literal(path));
}

std::string options_folder(const Reader& reader, const Node& check) {
  const Node* options = check.find("options");
  return fs::path(reader.file(options != nullptr ? options->place : Place())).parent_path();
}

Program read_program(const Reader& reader, const Node& check) {
  Program program{.target = reader.text(check.find("target")).value_or(""),
                  .folder = options_folder(reader, check)};
  read_unit(reader, check, {}, {}, program);
  for (const Node* linked : reader.one_or_more(check.find("link"))) {
    if (!reader.table(linked, source_keys)) continue;
    read_unit(reader, *linked, read_defines(reader, check.find("defines")), program.units.front(), program);
  }
  if (reader.boolean(check.find("usual_includes")) == true) {
    const NamedValues& facts = reader.scope().facts->values;
    const auto backend = facts.find("backend");
    for (Source& unit : program.units)
      add_usual_includes(unit, backend != facts.end() ? backend->second : "host");
  }
  for (const NodePtr& options : reader.array(check.find("earlier_builds"))) {
    reader.array(options.get());
    program.earlier_builds.push_back(reader.texts(options.get()));
  }
  program.required_headers = reader.texts(check.find("requires_headers"));
  if (program.units.size() > 1 && !program.earlier_builds.empty()) {
    reader.mistake(check.find("earlier_builds")->place, R"(give "link" or "earlier_builds", not both)");
  }
  return program;
}

std::vector<std::string> vendor_header_folders(const NamedValues& compiler) {
  std::vector<std::string> folders;
  const auto listed = compiler.find("compiler_headers");
  std::istringstream lines(listed == compiler.end() ? "" : listed->second);
  for (std::string folder; std::getline(lines, folder);) {
    if (!folder.empty()) folders.push_back(fs::weakly_canonical(folder));
  }
  return folders;
}

std::optional<std::string> missing_header(const Program& program, const NamedValues& compiler) {
  for (const std::string& header : program.required_headers) {
    std::vector<std::string> folders = program.units.front().include_dirs;
    std::ranges::move(vendor_header_folders(compiler), std::back_inserter(folders));
    const auto has_it = [&](const fs::path& folder) {
      std::error_code absent;
      return fs::is_regular_file(folder / header, absent);
    };
    if (std::ranges::any_of(folders, has_it)) continue;
    return folders.empty()
               ? fmt::format("requires <{}>, and this compiler has no vendor headers", header)
               : fmt::format("requires <{}>, which is not in {}", header, fmt::join(folders, " or "));
  }
  return std::nullopt;
}

void load_sources(Program& program) {
  for (const size_t index : std::exchange(program.unread, {})) {
    Source& unit = program.units[index];
    const std::string text = read_source(unit.path);
    unit.text.append(text, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  }
}

const std::string& artefact_of(const Compiled& build, std::string_view prefix, const std::string& name) {
  const std::string* found = build.find(std::string(prefix) + name);
  if (found == nullptr) throw SuiteError(fmt::format("the compiler gave no {}{}", prefix, name));
  return *found;
}

}  // namespace gpuvet
