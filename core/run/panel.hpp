// The supervisor's side of a case's witnesses: finding each one's device, and compiling for it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/checks/resolved_case.hpp"
#include "core/run/compile_pool.hpp"
#include "core/run/seat.hpp"

namespace gpuvet {

class Panel {
 public:
  using Submit =
      std::function<std::shared_ptr<const Build>(const Seat&, const PlannedProgram&, Duration deadline)>;

  Panel() = default;
  // `own` is the check itself. Its control has the same witnesses. Throws SuiteError.
  Panel(const Case& test, const Seat& seat, const Variant& own, CompilePool& pool, const Submit& submit);

  // A witness is a device that others may be using.
  bool needs_node() const { return needs_node_; }
  bool built() const;
  // Once built: the error, if a witness's program did not compile.
  std::optional<Outcome> trouble() const;
  // `peers` are the devices that the case may open.
  std::vector<Summons> summon(std::span<const DeviceName> peers) const;

 private:
  struct Candidate {
    Seat seat;
    std::vector<std::shared_ptr<const Build>> builds;
  };
  struct Witness {
    std::string name;
    std::vector<Candidate> candidates;  // in order of preference
    std::optional<Outcome> lack;
  };

  static void add_candidate(Witness& witness, const Case& test, const Seat& seat, const Submit& submit);

  std::vector<Witness> witnesses_;
  bool needs_node_ = false;
};

}  // namespace gpuvet
