// Checks that compare their answer with a witness's: a reference's, another backend's or another device's.
// The runner finds the witness, compiles for it and opens its device.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/checks/kind.hpp"

namespace gpuvet {

// A witness is one of these, or else the name of a backend.
constexpr std::string_view reference_witness = "reference";
constexpr std::string_view peer_witness = "devices";

// A buffer as a witness left it.
struct Answer {
  Type type = Type::u8;
  std::vector<std::byte> elements;
  std::vector<bool> unwritten;  // empty, or one for each element

  // Throws SuiteError for an unwritten element, unless `wanted` is given and leaves it out.
  void copy(std::uint64_t first, size_t count, std::byte* to, const bool* wanted,
            std::string_view label) const;
};

using Answers = std::map<std::string, std::shared_ptr<const Answer>>;  // under names of the check's choosing

struct Testimony {
  std::string name;  // "the reference", "host:0"
  Answers answers;
  std::optional<Outcome> lack;  // why there are none: the best that the case can now be
};

using Testimonies = std::map<std::string, Testimony>;  // by witness

// What a Check also derives from, if it can have witnesses.
class Corroborated {
 public:
  virtual ~Corroborated() = default;

  // For each witness, the buffers that are compared.
  virtual std::map<std::string, std::vector<std::string>> witnesses() const = 0;
  // For the host backend.
  virtual std::vector<PlannedProgram> references() const = 0;

  // Both run on the witness's device and judge nothing. They throw where the witness goes wrong.
  virtual Answers run_as_witness(const RunContext& context, std::span<const std::string> buffers) const = 0;
  // The context's builds are the check's own, and then the references.
  virtual Answers run_reference(const RunContext& context, std::span<const std::string> buffers) const = 0;

  // Once, in place of Check::run.
  virtual Outcome run_against(const RunContext& context, const Testimonies& testimonies) = 0;
};

}  // namespace gpuvet
