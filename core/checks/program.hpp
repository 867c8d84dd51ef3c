// What a check gives the compiler, and the keys that describe it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/device/compiler.hpp"
#include "core/suite/reader.hpp"

namespace gpuvet {

struct Program {
  std::string target;         // empty for the device's own
  std::string folder;         // where relative paths in options start
  std::vector<Source> units;  // more than one are linked
  // Options with which the first unit is compiled beforehand, in the same process. The first such build's
  // image comes back as the artefact "earlier_image".
  std::vector<std::vector<std::string>> earlier_builds;
  std::vector<std::string> required_headers;  // without one of these the case is a skip
  std::vector<size_t> unread;                 // the units whose `source_file` awaits `load_sources`
};

// Makes the compiler's messages about what follows point into the user's file.
std::string line_directive(std::uint32_t line, const std::string& path);

// That of the file in which the check's `options` are written.
std::string options_folder(const Reader& reader, const Node& check);

// A unit that comes from a `source_file` has only its `defines` until `load_sources`.
Program read_program(const Reader& reader, const Node& check);
// From the compiler's facts.
std::vector<std::string> vendor_header_folders(const NamedValues& compiler);
// The reason to skip, if a required header is neither the vendor's nor in the program's folders.
std::optional<std::string> missing_header(const Program& program, const NamedValues& compiler);
// Throws SuiteError.
void load_sources(Program& program);

// The artefact `prefix` + `name`, such as "lowered:" and a kernel. Throws SuiteError if the compiler gave
// none.
const std::string& artefact_of(const Compiled& build, std::string_view prefix, const std::string& name);

}  // namespace gpuvet
