// The keys that every kind of check shares.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/checks/limits.hpp"
#include "core/suite/reader.hpp"

namespace gpuvet {

struct KnownFailure {
  std::string reason;
  Cause cause = Cause::expectation;
  bool certain = true;  // false where `when` needs a device and there is none
};

struct Deadlines {
  Duration run{};
  Duration compile{};
};

struct Settings {
  std::string description;
  std::vector<std::string> tags;
  std::optional<std::string> skip;  // why the check does not apply here
  bool required = false;
  std::optional<KnownFailure> xfail;  // only where its `when` holds
  bool cache = true;
  std::vector<LimitRule> limits;
};

Settings read_settings(const Reader& reader, const Node& check, std::string_view backend);
Deadlines read_deadlines(const Reader& reader, const Node& check);

}  // namespace gpuvet
