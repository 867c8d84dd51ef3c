#include "core/checks/interop/interop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks/interop/lab.hpp"
#include "core/checks/keys.hpp"

namespace gpuvet::interop {
namespace {

constexpr std::string_view kernels_text =
#include "checks/interop/kernels.cu.inc"
    ;

// The host holds several copies of all that is traded.
constexpr std::uint64_t most_traded_bytes = 256 << 20;
// Every round is queued at once, and with more a driver's queue may fill.
constexpr std::uint64_t most_rounds = 64;
constexpr Duration longest_hold = std::chrono::seconds(2);

// In the order of Plant.
const Names plant_names = {"none",        "stale",           "torn",        "no-wait",
                           "keep-import", "keep-descriptor", "invalid-call"};

struct Behaviour {
  std::string_view name;
  void (*check)(Lab&);
  Names keys;
  Names plants;
};

const std::vector<Behaviour>& behaviours() {
  static const std::vector<Behaviour> all = {
      {"buffers",
       check_buffers,
       {"sizes", "offsets", "dedicated", "order", "rounds", "plant"},
       {"stale", "torn", "invalid-call"}},
      {"images",
       check_images,
       {"extents", "formats", "tiling", "offsets", "dedicated", "order", "rounds", "plant"},
       {"stale", "torn"}},
      {"withheld", check_withheld, {"by", "order", "bytes", "hold", "plant"}, {"no-wait"}},
      {"cycles", check_cycles, {"cycles", "order", "plant"}, {"keep-import", "keep-descriptor"}},
      {"sine-wave", check_wave, {"columns", "rows", "frames", "order", "plant"}, {"stale", "torn"}},
      {"gl-buffers", check_gl_buffers, {"sizes", "offsets", "rounds", "plant"}, {"stale", "torn"}},
      {"gl-textures", check_gl_textures, {"extents", "formats", "rounds", "plant"}, {"stale", "torn"}},
      {"processes", check_processes, {"bytes", "hold", "plant"}, {"stale", "torn", "no-wait"}},
  };
  return all;
}

class InteropCheck : public Check {
 public:
  InteropCheck(const Behaviour& behaviour, Spec spec) : behaviour_(behaviour), spec_(std::move(spec)) {}

  // Every check has the same program, wherever its suite is, so a run compiles it once.
  Plan plan() const override {
    const Source source{.path = "/gpuvet/checks/interop/kernels.cu",
                        .text = std::string(kernels_text),
                        .kernels = {"exchange", "sine_wave"}};
    return {.programs = {{.program = {.folder = "/", .units = {source}}}}, .runs = true};
  }

  Outcome run(const RunContext& context) const override {
    Lab lab(spec_, context);
    Outcome outcome = judge(lab);
    lab.finish();
    return outcome;
  }

 private:
  Outcome judge(Lab& lab) const {
    try {
      behaviour_.check(lab);
    } catch (const Miss& miss) {
      lab.outcome.status = Status::fail;
      lab.outcome.cause = Cause::expectation;
      lab.outcome.message = miss.what();
    } catch (const Skip& skip) {
      lab.outcome = skipped(skip.what());
    } catch (const Unsupported& lack) {
      lab.outcome = skipped(lack.what());
    }
    return lab.heed_validation(std::move(lab.outcome));
  }

  const Behaviour& behaviour_;
  Spec spec_;
};

void read_shapes(Keys keys, Spec& spec) {
  const Reader& reader = keys.reader;
  read_items(keys, "extents", spec.extents, [&](const Node* item) {
    const std::vector<const Node*> sides = reader.one_or_more(item);
    if (sides.size() != 2) reader.mistake(item->place, "expected a width and a height, as in [[640, 480]]");
    Extent extent{1, 1};
    for (size_t side = 0; side < 2 && sides.size() == 2; ++side)
      extent[side] = static_cast<std::uint32_t>(reader.whole_number(sides[side], 1, 1 << 15).value_or(1));
    return extent;
  });
  read_items(keys, "formats", spec.formats, [&](const Node* item) {
    const Names names = {"r8", "rg8", "rgba8", "r16", "rg16", "rgba16", "r32", "rg32", "rgba32"};
    const size_t chosen = reader.choice(item, names, "format").value_or(0);
    return GpuvetImageShape{.channels = 1U << chosen % 3, .channel_bytes = 1U << chosen / 3};
  });
}

Spec read_spec(const Behaviour& behaviour, Keys keys) {
  Spec spec;
  if (const Facts* facts = keys.reader.scope().facts) spec.facts = facts->values;
  read_list(keys, "sizes", 1, most_traded_bytes, spec.sizes);
  read_list(keys, "offsets", 0, most_traded_bytes, spec.offsets);
  read_shapes(keys, spec);
  read_choice(keys, "tiling", {"optimal", "linear"}, spec.linear);
  if (keys.reader.boolean(keys.table.find("dedicated")).value_or(false))
    spec.home = graphics::Home::dedicated;
  read_whole(keys, "rounds", 1, most_rounds, spec.rounds);
  read_choice(keys, "order", {"host", "binary", "timeline"}, spec.order);
  read_choice(keys, "by", {"compute", "vulkan"}, spec.withholder);
  spec.hold = keys.reader.duration(keys.table.find("hold")).value_or(spec.hold);
  read_whole(keys, "bytes", 16, most_traded_bytes, spec.bytes);
  read_whole(keys, "cycles", 100, 1'000'000, spec.cycles);
  read_whole(keys, "columns", 8, 4096, spec.columns);
  read_whole(keys, "rows", 8, 4096, spec.rows);
  read_whole(keys, "frames", 2, 1'000'000, spec.frames);
  if (const auto chosen = keys.reader.choice(keys.table.find("plant"), behaviour.plants,
                                             fmt::format("plant for {}", behaviour.name))) {
    spec.plant =
        static_cast<Plant>(std::ranges::find(plant_names, behaviour.plants[*chosen]) - plant_names.begin());
  }
  return spec;
}

// Refuses keys that nothing would look at, and values that cannot go together.
void check_purpose(const Behaviour& behaviour, const Spec& spec, Keys keys) {
  const auto uses = [&](std::string_view key) { return std::ranges::count(behaviour.keys, key) != 0; };
  const auto refuse = [&](bool wrong, std::string_view key, std::string reason) {
    const Node* value = keys.table.find(key);
    if (wrong) keys.reader.mistake((value != nullptr ? value : &keys.table)->place, std::move(reason));
  };
  refuse_unused(keys, kind(), behaviour.name, behaviour.keys);
  if (uses("by")) keys.reader.required(keys.table, "by");
  refuse(spec.hold > longest_hold, "hold", "work may be held for at most 2s");
  const std::uint64_t farthest = spec.offsets.empty() ? 0 : std::ranges::max(spec.offsets);
  refuse(uses("tiling") && spec.home == graphics::Home::dedicated && farthest != 0, "offsets",
         "an image in dedicated memory can only be at offset 0");

  std::uint64_t largest = 0;
  for (const std::uint64_t size : spec.sizes)
    largest = std::max(largest, uses("sizes") ? size + farthest : 0);
  for (const auto [width, height] : spec.extents) {
    for (const GpuvetImageShape& format : spec.formats) {
      const std::uint64_t size = std::uint64_t{width} * height * format.channels * format.channel_bytes;
      largest = std::max(largest, uses("extents") ? size : 0);
    }
  }
  refuse(largest * spec.rounds > most_traded_bytes, uses("sizes") ? "sizes" : "extents",
         fmt::format("{} rounds of {} bytes are more than the {} MiB that a check may trade", spec.rounds,
                     largest, most_traded_bytes >> 20));
}

std::unique_ptr<Check> parse(Keys setup, Keys stated) {
  const Behaviour* behaviour = read_behaviour(stated, behaviours());
  if (behaviour == nullptr) return std::make_unique<InteropCheck>(behaviours().front(), Spec{});
  Spec spec = read_spec(*behaviour, setup);
  check_purpose(*behaviour, spec, setup);
  return std::make_unique<InteropCheck>(*behaviour, std::move(spec));
}

}  // namespace

Kind kind() {
  return {.name = "interop",
          .setup_keys = {"sizes", "offsets", "extents", "formats", "tiling", "dedicated", "rounds", "order",
                         "by", "hold", "bytes", "cycles", "columns", "rows", "frames", "plant"},
          .expectation_keys = {"behaviour"},
          .parse = parse};
}

}  // namespace gpuvet::interop
