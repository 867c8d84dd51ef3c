// A worker's side of a case's witnesses: running each on its own device, and then the case.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/checks/witness.hpp"
#include "core/run/messages.hpp"

namespace gpuvet {

class Hearing {
 public:
  // `check` is the request's variant, parsed with the worker's `facts`.
  Outcome run(const RunCase& request, const Facts& facts, Check& check, const RunContext& context);

 private:
  Testimony hear(const Summons& summons, const RunCase& request, const Corroborated& own,
                 const RunContext& context);
  void keep(const std::string& key, const Testimonies& testimonies);

  std::map<std::string, std::shared_ptr<Workbench>> cpus_;  // by plugin file; a GPU is never kept open
  std::map<std::string, Testimonies> kept_;                 // for a control that is yet to come
};

}  // namespace gpuvet
