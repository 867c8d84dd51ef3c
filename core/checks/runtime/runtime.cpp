#include "core/checks/runtime/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks/keys.hpp"
#include "core/checks/runtime/behaviours.hpp"

namespace gpuvet::runtime {
namespace {

constexpr std::string_view kernels_text =
#include "checks/runtime/kernels.cu.inc"
    ;

constexpr std::uint64_t mebibyte = 1 << 20;
// The host holds several copies of what it compares.
constexpr std::uint64_t most_compared_bytes = 256 * mebibyte;
// With more work than this behind a gate, a driver's queue may fill, and block the host.
constexpr std::uint64_t most_gated_rounds = 64;
constexpr Duration longest_spin = std::chrono::seconds(10);

struct Behaviour {
  std::string_view name;
  void (*check)(Lab&);
  Names keys;
  std::uint64_t default_bytes = 0;
  std::uint64_t most_bytes = 16 * mebibyte;
  Hold hold = Hold::device;
};

const std::vector<Behaviour>& behaviours() {
  constexpr std::uint64_t any_size = std::uint64_t{1} << 40;
  static const std::vector<Behaviour> all = {
      {"copy", check_copy, {"from", "to", "blocking", "sizes", "from_offsets", "to_offsets"}},
      {"fill", check_fill, {"width", "blocking", "sizes", "to_offsets"}},
      {"mapped", check_mapped, {"from", "to", "sizes", "from_offsets", "to_offsets"}},
      {.name = "peer-copy",
       .check = check_peer_copy,
       .keys = {"sizes", "from_offsets", "to_offsets"},
       .hold = Hold::node},
      {.name = "peer-access",
       .check = check_peer_access,
       .keys = {"sizes", "from_offsets", "to_offsets"},
       .hold = Hold::node},
      {"order", check_order, {"bytes", "rounds", "hold", "spin_limit"}, 65540},
      {"overlap", check_overlap, {"with", "streams", "spin_limit"}},
      {"event-query", check_event_query, {"bytes", "hold", "spin_limit"}, 65540},
      {"event-wait", check_event_wait, {"bytes", "hold", "spin_limit"}, 65540},
      {"elapsed-time", check_elapsed_time, {"hold", "spin_limit"}},
      {"callback", check_callback, {"bytes", "rounds", "hold", "spin_limit"}, 65540},
      {"stream-allocation",
       check_stream_allocation,
       {"bytes", "rounds", "hold", "spin_limit"},
       65540,
       4 * mebibyte},
      {"free-memory", check_free_memory, {"bytes", "slack_bytes"}, 64 * mebibyte, any_size},
      {"leak", check_leak, {"resource", "bytes", "rounds", "slack_bytes"}, 4 * mebibyte, any_size},
      {"largest-allocation", check_largest_allocation, {"share", "total_share"}},
      {"out-of-memory", check_out_of_memory, {"share", "total_share"}},
      {"cache-preference", check_cache_preference, {"preference", "bytes"}, 16384},
      {"occupancy", check_occupancy, {"live_values", "threads", "residency", "spin_limit"}},
      {"multiprocessors", check_multiprocessors, {"spin_limit"}},
      {"error", check_error, {"misuse", "message", "not_message"}},
  };
  return all;
}

const Names setup_keys = {"from",       "to",       "blocking",   "sizes",       "from_offsets", "to_offsets",
                          "width",      "bytes",    "rounds",     "streams",     "with",         "hold",
                          "spin_limit", "resource", "preference", "live_values", "threads",      "misuse"};
const Names expectation_keys = {"behaviour", "slack_bytes", "share",      "total_share",
                                "residency", "message",     "not_message"};

class RuntimeCheck : public Check {
 public:
  RuntimeCheck(const Behaviour& behaviour, Spec spec) : behaviour_(behaviour), spec_(std::move(spec)) {}

  // Every check has the same program, wherever its suite is, so a run compiles it once.
  Plan plan() const override {
    const Source source{.path = "/gpuvet/checks/runtime/kernels.cu",
                        .text = std::string(kernels_text),
                        .kernels = kernel_names(),
                        .variables = {"ballast"}};
    return {
        .programs = {{.program = {.folder = "/", .units = {source}}}}, .runs = true, .hold = behaviour_.hold};
  }

  Outcome run(const RunContext& context) const override {
    Lab lab(spec_, context);
    Outcome outcome = judge(lab);
    outcome.metrics = std::move(lab.metrics);
    return outcome;
  }

 private:
  Outcome judge(Lab& lab) const {
    try {
      behaviour_.check(lab);
      lab.finish();
    } catch (const Miss& miss) {
      return failed(Cause::expectation, miss.what());
    } catch (const Skip& skip) {
      return skipped(skip.what());
    } catch (const Unsupported& lack) {
      return skipped(fmt::format("not supported here: {}", lack.what()));
    }
    if (!lab.gate_expired) return {Status::pass, Cause::none, lab.remark};
    return skipped(
        "the data was right, but the stream could not be held while the work was queued: a call blocked, or "
        "the machine is too busy");
  }

  const Behaviour& behaviour_;
  Spec spec_;
};

void read_among(Keys keys, std::string_view key, std::span<const std::uint32_t> allowed,
                std::uint32_t& value) {
  read_whole(keys, key, allowed.front(), allowed.back(), value);
  if (std::ranges::count(allowed, value) != 0) return;
  keys.reader.mistake(keys.table.find(key)->place,
                      fmt::format("expected one of {}", fmt::join(allowed, ", ")));
}

void read_share(Keys keys, std::string_view key, double& value) {
  const Node* node = keys.table.find(key);
  const auto share = keys.reader.number(node);
  if (!share) return;
  value = static_cast<double>(*share);
  const bool is_share = value > 0 && value <= 1;
  if (!is_share) keys.reader.mistake(node->place, "expected a share above 0, and at most 1");
}

Spec read_spec(const Behaviour& behaviour, Keys setup, Keys stated) {
  constexpr std::uint32_t widths[] = {1, 2, 4};
  const Names locations = {"device", "pageable", "pinned", "registered"};
  const Reader& reader = setup.reader;
  Spec spec{.bytes = behaviour.default_bytes};
  if (const Facts* facts = reader.scope().facts) spec.facts = facts->values;
  read_choice(setup, "from", locations, spec.from);
  read_choice(setup, "to", locations, spec.to);
  spec.blocking = reader.boolean(setup.table.find("blocking")).value_or(spec.blocking);
  read_among(setup, "width", widths, spec.width);
  read_list(setup, "sizes", 1, most_compared_bytes / spec.width, spec.sizes);
  read_list(setup, "from_offsets", 0, 16 * mebibyte, spec.from_offsets);
  read_list(setup, "to_offsets", 0, 16 * mebibyte, spec.to_offsets);
  read_whole(setup, "bytes", 8, behaviour.most_bytes, spec.bytes);
  read_whole(setup, "rounds", 1, behaviour.check == check_leak ? 1'000'000 : most_gated_rounds, spec.rounds);
  read_whole(setup, "streams", 2, 32, spec.streams);
  read_choice(setup, "with", {"kernel", "copy"}, spec.with_copy);
  spec.hold = reader.duration(setup.table.find("hold")).value_or(spec.hold);
  spec.spin_limit = reader.duration(setup.table.find("spin_limit")).value_or(spec.spin_limit);
  read_choice(setup, "resource", {"memory", "stream-memory", "module"}, spec.resource);
  read_choice(setup, "preference", {"none", "shared", "l1", "equal"}, spec.preference);
  read_among(setup, "live_values", live_value_counts, spec.live_values);
  read_whole(setup, "threads", 1, 1024, spec.threads);
  read_choice(setup, "misuse",
              {"too-much-memory", "double-release", "missing-kernel", "missing-variable", "bad-image",
               "oversized-block", "unrecorded-event", "illegal-address"},
              spec.misuse);

  read_whole(stated, "slack_bytes", 0, behaviour.most_bytes, spec.slack_bytes);
  read_share(stated, "share", spec.share);
  read_share(stated, "total_share", spec.total_share);
  spec.residency = stated.reader.boolean(stated.table.find("residency")).value_or(spec.residency);
  spec.message = read_patterns(stated.reader, stated.table, "message");
  return spec;
}

// Refuses keys that nothing would look at, and values under which the check could not fail, or not pass.
void check_purpose(const Behaviour& behaviour, Spec& spec, Keys keys) {
  const auto uses = [&](std::string_view key) { return std::ranges::count(behaviour.keys, key) != 0; };
  const auto refuse = [&](bool wrong, std::string_view key, std::string reason) {
    const Node* value = keys.table.find(key);
    if (wrong) keys.reader.mistake((value != nullptr ? value : &keys.table)->place, std::move(reason));
  };
  refuse_unused(keys, kind(), behaviour.name, behaviour.keys);
  for (const std::string_view key : {"from", "to", "misuse", "preference"}) {
    if (uses(key)) keys.reader.required(keys.table, key);
  }
  refuse(spec.spin_limit > longest_spin, "spin_limit", "a kernel may spin for at most 10s");
  refuse(uses("hold") && spec.hold * 8 > spec.spin_limit, "hold",
         "hold may be at most an eighth of spin_limit");
  if (behaviour.check == check_mapped) {
    refuse(spec.from == Location::pageable, "from", "a kernel cannot reach pageable memory");
    refuse(spec.to == Location::pageable, "to", "a kernel cannot reach pageable memory");
  }
  if (spec.resource == Resource::module) {
    refuse(keys.table.find("bytes") != nullptr, "bytes", R"("bytes" has no effect: the module holds 1 MiB)");
    spec.bytes = mebibyte;
  }
  // Under lint, a value that depends on the device has its default for now.
  const auto unknown = [&](std::string_view key) {
    return keys.table.find(key) != nullptr && !keys.reader.number(keys.table.find(key));
  };
  if (uses("slack_bytes") && !unknown("bytes") && !unknown("rounds") && !unknown("slack_bytes")) {
    const std::uint64_t at_stake = spec.bytes * (uses("rounds") ? spec.rounds : 1);
    refuse(at_stake <= spec.slack_bytes, "slack_bytes",
           fmt::format("the check uses {} bytes, which slack_bytes covers, so it could not fail", at_stake));
  }
}

std::unique_ptr<Check> parse(Keys setup, Keys stated) {
  const Behaviour* behaviour = read_behaviour(stated, behaviours());
  if (behaviour == nullptr) return std::make_unique<RuntimeCheck>(behaviours().front(), Spec{});
  Spec spec = read_spec(*behaviour, setup, stated);
  check_purpose(*behaviour, spec, setup);
  return std::make_unique<RuntimeCheck>(*behaviour, std::move(spec));
}

}  // namespace

Kind kind() {
  return {.name = "runtime", .setup_keys = setup_keys, .expectation_keys = expectation_keys, .parse = parse};
}

}  // namespace gpuvet::runtime
