#include "core/checks/burn/burn.hpp"

#include <fmt/core.h>

#include "core/checks/burn/layout.h"
#include "core/checks/burn/run.hpp"
#include "core/checks/memory/memory.hpp"

namespace gpuvet::burn {
namespace {

constexpr std::string_view kernels_text =
#include "checks/burn/burn.cu.inc"
    ;
constexpr std::string_view layout_text =
#include "checks/burn/layout.h.inc"
    ;

constexpr std::uint32_t most_lines = 65536;
// Every line then starts where the libraries want a matrix to start.
constexpr std::uint32_t depth_step = 256;

class BurnCheck : public Check {
 public:
  explicit BurnCheck(Spec spec) : spec_(std::move(spec)) {}

  Plan plan() const override {
    const Source source{
        .path = "/gpuvet/checks/burn/burn.cu",
        .text = std::string(kernels_text),
        .headers = {{"layout.h", std::string(layout_text)}, {"units.h", matrix::units_header(spec_.facts)}},
        .kernels = {spec_.multiply_kernel(), spec_.compare_kernel()}};
    return {.programs = {{.program = {.folder = "/", .units = {source}}}},
            .runs = true,
            .measures = true,
            .seconds = spec_.seconds};
  }

  Outcome run(const RunContext& context) const override { return run_burn(spec_, context); }

 private:
  Spec spec_;
};

// 0 where the key is absent.
std::uint32_t read_multiple(Keys keys, std::string_view key, std::uint32_t step) {
  const Node* node = keys.table.find(key);
  const std::uint64_t value = keys.reader.whole_number(node, step, most_lines).value_or(0);
  if (value % step != 0) keys.reader.mistake(node->place, fmt::format("expected a multiple of {}", step));
  return static_cast<std::uint32_t>(value);
}

std::vector<double> read_pulses(Keys keys) {
  const Node* list = keys.table.find("pulses");
  const std::vector<const Node*> items = keys.reader.one_or_more(list);
  if (list != nullptr && items.empty())
    keys.reader.mistake(list->place, "the list is empty; for a steady load, leave the key out");
  std::vector<double> pulses;
  for (const Node* item : items) {
    if (const auto length = keys.reader.duration(item))
      pulses.push_back(std::chrono::duration<double>(*length).count());
  }
  return pulses;
}

std::unique_ptr<Check> parse(Keys setup, Keys /*stated*/) {
  const Reader& reader = setup.reader;
  Spec spec;
  if (const Facts* facts = reader.scope().facts) spec.facts = facts->values;
  const std::vector<matrix::Format> formats = matrix::formats(spec.facts);
  Names types(formats.size());
  std::ranges::transform(formats, types.begin(), &matrix::Format::name);
  spec.format = formats[reader.choice(reader.required(setup.table, "type"), types, "type").value_or(0)];
  spec.method = static_cast<Method>(
      reader.choice(setup.table.find("method"), {"best", "library", "portable"}, "method").value_or(0));
  spec.pulses = read_pulses(setup);
  spec.seconds = std::max(memory::read_seconds(setup, "seconds", 1), spec.cycle_seconds());
  spec.size = read_multiple(setup, "size", gpuvet_burn::block_lines);
  spec.depth = read_multiple(setup, "depth", depth_step);
  return std::make_unique<BurnCheck>(std::move(spec));
}

}  // namespace

Kind kind() {
  return {.name = "burn",
          .setup_keys = {"type", "method", "seconds", "pulses", "size", "depth"},
          .parse = parse,
          .subject = Subject::hardware};
}

}  // namespace gpuvet::burn
