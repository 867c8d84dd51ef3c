// A case as one backend sees it: its overlays applied, and its keys read by its kind.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "core/checks/kind.hpp"
#include "core/checks/settings.hpp"
#include "core/suite/suite.hpp"

namespace gpuvet {

// The check itself, or its control.
struct Variant {
  std::unique_ptr<Check> check;
  Deadlines deadlines;
};

Subject subject_of(const Case& test);
// It judges the machine or the whole run, and opens no device.
bool is_observation(const Case& test);

// Borrows all that it is given. What it returns means nothing if there are mistakes.
class ResolvedCase {
 public:
  ResolvedCase(const Case& test, std::string_view backend, const Facts& facts, Mistakes& mistakes);

  const Settings& settings() const { return settings_; }
  bool has_control() const { return tree_->find("control") != nullptr; }
  Variant parse(bool control) const;

 private:
  Reader reader_for(const Node& tree) const;
  void check_keys(const Node& merged) const;

  const Case& test_;
  const Facts& facts_;
  Mistakes& mistakes_;
  const Kind* kind_;  // null if the case names none that exists
  NodePtr tree_;
  Settings settings_;
};

}  // namespace gpuvet
