#include "core/checks/kernel/run.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "core/base/hash.hpp"
#include "core/checks/kernel/launch.hpp"
#include "core/checks/kernel/verify.hpp"

namespace gpuvet::kernel {
namespace {

// One pass from fresh buffers and a freshly loaded module.
struct Round {
  std::optional<Outcome> stopped;   // a failure that leaves the buffers not worth judging
  std::vector<std::string> misses;  // one for each expectation, empty where it held
  std::vector<Metric> metrics;
  std::map<BufferIndex, std::vector<std::uint64_t>>
      poison;  // by name, for the buffers that expectations look at
};

std::vector<BufferIndex> looked_at(const Expectation& expectation) {
  if (const auto* same = std::get_if<SameAs>(&expectation.form)) return {expectation.buffer, same->other};
  return {expectation.buffer};
}

std::string join_lines(std::vector<std::string> lines) {
  std::erase(lines, "");
  return fmt::format("{}", fmt::join(lines, "\n"));
}

// Only a fault that the launches cause is the one expected.
Outcome expect_fault(Launcher& launcher, const Stream& stream, std::vector<BufferIndex>& slots) {
  stream.synchronize();
  try {
    const std::optional<Outcome> stopped = launcher.run(slots);
    stream.synchronize();
    return stopped.value_or(failed(Cause::expectation, "the device did not fault, and should"));
  } catch (const PluginError& error) {
    if (error.status() != GPUVET_FAULT) throw;
    return {Status::pass, Cause::fault};  // the cause makes the runner replace the worker
  }
}

Round run_round(const Spec& spec, const Binding& binding, const RunContext& context, int number) {
  const Compiled& build = *context.builds.front();
  const Stream& stream = context.bench.stream();
  Module module = load_image(context.bench.device(), build, spec.load);
  Arena arena(context.bench, binding.buffers);
  std::vector<BufferIndex> slots(binding.buffers.size());
  std::iota(slots.begin(), slots.end(), 0);

  Launcher launcher({spec, binding, build, module, context.bench, arena});

  Round round;
  try {
    // No two rounds have the same guard bands, so a copy that did not happen cannot leave the right ones
    // behind.
    arena.upload(number, random_bits(context.seed, 2 * number + (context.is_control ? 1 : 0)));
    if (spec.ending.faults) return {.stopped = expect_fault(launcher, stream, slots)};
    round.stopped = launcher.run(slots);
  } catch (...) {
    stream
        .synchronize();  // what is queued must not run on into the next check, and a fault in it comes first
    throw;
  }
  arena.finish();
  module.unload();

  std::vector<std::string> overruns;
  overruns.reserve(slots.size());
  for (BufferIndex name = 0; name < slots.size(); ++name)
    overruns.push_back(arena.overrun(slots[name], binding.buffers[name].name));
  if (const std::string found = join_lines(overruns); !found.empty())
    round.stopped = failed(Cause::overrun, found);
  if (round.stopped) return round;

  const Finals finals{arena, binding.buffers, slots};
  for (const Expectation& expectation : spec.expectations) {
    round.misses.push_back(verify(expectation, finals, round.metrics));
    for (const BufferIndex name : looked_at(expectation)) {
      if (!binding.buffers[slots[name]].initial && !round.poison.contains(name))
        round.poison[name] = find_poison(name, finals, number);
    }
  }
  std::erase_if(round.poison, [](const auto& marks) { return marks.second.empty(); });
  return round;
}

// An element that holds the poison either was never written or happens to equal it. A round on another poison
// tells which. Both rounds must meet every expectation.
std::vector<std::string> misses_of_both(const Spec& spec, const Binding& binding, Round& first,
                                        Round& second) {
  std::vector<std::string> lines;
  std::vector<bool> unwritten(binding.buffers.size());
  for (const auto& [name, marks] : first.poison) {
    lines.push_back(never_written(binding.buffers[name], marks, second.poison[name]));
    unwritten[name] = !lines.back().empty();
  }
  for (size_t index = 0; index < spec.expectations.size(); ++index) {
    if (std::ranges::any_of(looked_at(spec.expectations[index]),
                            [&](BufferIndex name) { return unwritten[name]; }))
      continue;
    lines.push_back(first.misses[index].empty() ? second.misses[index] : first.misses[index]);
  }
  return lines;
}

Outcome expect_refused_load(const Spec& spec, const RunContext& context) {
  try {
    load_image(context.bench.device(), *context.builds.front(), spec.load);
  } catch (const PluginError& error) {
    if (error.status() == GPUVET_BAD_IMAGE) return passed();
    throw;
  }
  return failed(Cause::expectation, "the driver should have refused to load the image");
}

// Scratch buffers can be large enough that a healthy device which is partly in use has no room for them. The
// workbench keeps what this allocates, for the arena.
std::optional<Outcome> reserve_room(const Binding& binding, Workbench& bench) {
  if (std::ranges::none_of(binding.buffers, &BoundBuffer::scratch)) return std::nullopt;
  try {
    const Arena arena(bench, binding.buffers);
  } catch (const PluginError& error) {
    if (error.status() != GPUVET_OUT_OF_MEMORY) throw;
    std::uint64_t needed = 0;
    for (const BoundBuffer& buffer : binding.buffers) needed += buffer.bytes();
    needed += needed / 16;  // no driver gives the last of its memory in one piece
    const size_t free = bench.device().free_memory();
    if (free >= needed) throw;
    return skipped(
        fmt::format("the buffers need {} MiB to be free, and {} MiB are", (needed >> 20) + 1, free >> 20));
  }
  return std::nullopt;
}

}  // namespace

Outcome run_kernels(const Spec& spec, const RunContext& context) {
  if (spec.load.refused) return expect_refused_load(spec, context);
  const Binding binding = bind(spec, *context.builds.front(), context.seed);
  if (const std::optional<Outcome> no_room = reserve_room(binding, context.bench)) return *no_room;
  Round first = run_round(spec, binding, context, 0);
  if (first.stopped) return *first.stopped;
  if (!first.poison.empty()) {
    context.bench.forget_output();
    Round second = run_round(spec, binding, context, 1);
    if (second.stopped) return *second.stopped;
    first.misses = misses_of_both(spec, binding, first, second);
  }
  const std::string missed = join_lines(first.misses);
  Outcome outcome = missed.empty() ? passed() : failed(Cause::expectation, missed);
  outcome.metrics = std::move(first.metrics);
  return outcome;
}

}  // namespace gpuvet::kernel
