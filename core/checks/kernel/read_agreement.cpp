// The `agrees_with` form and the `reference` table.
#include <fmt/core.h>

#include "core/abi/kernels.h"
#include "core/checks/kernel/agreement.hpp"
#include "core/checks/kernel/keys.hpp"
#include "core/checks/kernel/read.hpp"

namespace gpuvet::kernel {
namespace {

// The reference's call, as a launch of one thread.
Node as_launch(const Node& table) {
  Table keys = {{"threads", table.place, std::make_shared<const Node>(Node{table.place, std::int64_t{1}})}};
  const Names shared = reference_keys.names("launch");
  for (const Entry& entry : table.entries()) {
    if (entry.key == "function") keys.push_back({"kernel", entry.place, entry.value});
    if (std::ranges::count(shared, entry.key) != 0) keys.push_back(entry);
  }
  return {table.place, std::move(keys)};
}

}  // namespace

Witnessed read_agrees_with(const Reader& reader, const Node& node) {
  const Names names = expect_keys.choices("agrees_with");
  const std::optional<size_t> chosen = reader.choice(&node, names, "witness");
  return {.witness = chosen ? std::string(names[*chosen]) : ""};
}

std::map<std::string, std::vector<std::string>> witnesses_of(const Spec& spec) {
  std::map<std::string, std::vector<std::string>> witnesses;
  for (const Expectation& expectation : spec.expectations) {
    const Witnessed* form = std::get_if<Witnessed>(std::get_if<Contents>(&expectation.form));
    if (form == nullptr) continue;
    std::vector<std::string>& buffers = witnesses[form->witness];
    const std::string& name = spec.buffers[expectation.buffer].name;
    if (std::ranges::count(buffers, name) == 0) buffers.push_back(name);
  }
  return witnesses;
}

std::shared_ptr<const Spec> read_reference(Keys stated, const Spec& spec) {
  const Reader& reader = stated.reader;
  const Node* table = stated.table.find("reference");
  const std::vector<std::string> compared = witnesses_of(spec)[std::string(reference_witness)];
  if (table == nullptr || (table->as<Array>() && table->as<Array>()->empty())) {
    if (!compared.empty()) reader.missing(stated.table, R"(the key "reference" is missing)");
    return nullptr;
  }
  if (compared.empty()) {
    if (reader.mistakes().empty())
      reader.mistake(table->place, R"("reference" has no effect: no expectation agrees_with it)");
    return nullptr;
  }
  if (!reader.table(table, reference_keys) || reader.required(*table, "function") == nullptr) return nullptr;

  // Its headers are the host's, whichever backend the check is for.
  Facts facts = *reader.scope().facts;
  if (facts.values.contains("backend")) facts.values["backend"] = "host";
  Scope scope = reader.scope();
  scope.facts = &facts;
  Spec reference{.program = {.program = read_program(reader.with(scope), *table)}};
  for (const Buffer& buffer : spec.buffers)
    reference.buffers.push_back({.name = buffer.name,
                                 .type = buffer.type,
                                 .count = buffer.count,
                                 .shape = buffer.shape,
                                 .contents = buffer.contents});
  const Node launch = as_launch(*table);
  read_launches(reader, &launch, reference);
  Source& source = reference.program.program.units.front();
  source.kernels = {reference.launches.front().kernel};
  source.flags |= GPUVET_PLAIN_CPP;

  for (BufferIndex index = 0; index < spec.buffers.size() && reader.mistakes().empty(); ++index) {
    const std::string& name = spec.buffers[index].name;
    if (std::ranges::count(compared, name) != 0 && !is_reached(reference, index))
      reader.mistake(table->place,
                     fmt::format("{} is compared with the reference, which is not given it", name));
  }
  return std::make_shared<const Spec>(std::move(reference));
}

}  // namespace gpuvet::kernel
