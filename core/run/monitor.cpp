#include "core/run/monitor.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <set>

#include "core/abi/telemetry.h"
#include "core/base/text.hpp"

namespace gpuvet {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto sampling_period = 90ms;  // just under the supervisor's longest wait
constexpr auto counting_period = 30s;   // so that a node which dies leaves its counters on record
constexpr Duration reading_deadline = 20s;

// Samples thin out as a run goes on, so that hours of them make a few thousand lines.
double reporting_period(double at) { return std::min(at / 100, 15.0); }

Outcome lost(const std::string& message) {
  Outcome outcome = failed(Cause::fault, "the device is lost: " + message);
  outcome.advice =
      "The kernel's log says why it left the bus. Power-cycle the machine, and check the card's power and "
      "seating.";
  return outcome;
}

Outcome outcome_of(const Unable& unable) {
  if (unable.status == GPUVET_UNSUPPORTED || unable.status == GPUVET_NOT_INSTALLED)
    return skipped("there is no telemetry: " + unable.message);
  return erred(Cause::device, "the telemetry failed: " + unable.message);
}

Unable inability(const Call& call) {
  const auto* unable = call.answer<Unable>();
  return unable ? *unable : Unable{GPUVET_OTHER_ERROR, call.trouble("reading it")};
}

// By UUID, or else by a PCI address that only one has: the parts of a divided GPU share theirs.
std::optional<std::uint32_t> find_device(const std::vector<Telemetry>& roll, const NamedValues& facts) {
  for (const char* key : {"uuid", "pci_address"}) {
    const auto own = facts.find(key);
    const auto same = [&](const Telemetry& device) {
      const auto theirs = device.values.find(key);
      return own != facts.end() && theirs != device.values.end() &&
             boost::iequals(own->second, theirs->second);
    };
    if (std::ranges::count_if(roll, same) == 1) return std::ranges::find_if(roll, same) - roll.begin();
  }
  return std::nullopt;
}

Readings numbers_of(const NamedValues& values) {
  Readings readings;
  for (const auto& [name, text] : values) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (end != text.c_str() && std::isfinite(value)) readings.emplace(name, value);
  }
  return readings;
}

// Thinning keeps what a chart must not lose: the hottest, the hungriest, the slowest and the last.
std::set<size_t> extremes(const std::vector<SampleEvent>& samples) {
  std::set<size_t> kept = {samples.size() - 1};
  struct Peak {
    std::string_view reading;
    double sign;
  };
  for (const Peak& peak : {Peak{"temperature_celsius", 1}, {"power_watts", 1}, {"clock_mhz", -1}}) {
    const auto height = [&peak](const SampleEvent& sample) {
      const auto found = sample.readings.find(peak.reading);
      return found == sample.readings.end() ? -HUGE_VAL : peak.sign * found->second;
    };
    kept.insert(std::ranges::minmax_element(samples, {}, height).max - samples.begin());
  }
  return kept;
}

}  // namespace

Monitor::Monitor(Crew& crew, std::span<const Backend> backends) : crew_(crew) {
  for (const Backend& backend : backends) {
    Station& station = stations_.emplace_back(Station{&backend, crew.hire(backend.file)});
    station.roll = station.worker->ask(IdentifyDevices{}, startup_deadline);
  }
}

void Monitor::attend(std::span<Seat> seats) {
  const auto wait_for = [&](std::shared_ptr<const Call> Station::* call) {
    return crew_.wait_until([&] {
      return std::ranges::all_of(stations_,
                                 [&](const Station& at) { return !(at.*call) || (at.*call)->done(); });
    });
  };
  if (!wait_for(&Station::roll)) return;
  for (Station& station : stations_) {
    for (Seat& device : seats) {
      if (device.backend == station.backend) seat(station, device);
    }
    if (station.posts.empty()) {
      station.worker->stop();
    } else {
      ask(station, true);
    }
  }
  if (!wait_for(&Station::call)) return;
  for (Station& station : stations_) {
    if (station.call) take(station, 0);
  }
}

void Monitor::seat(Station& station, Seat& seat) {
  const auto* roll = station.roll->answer<std::vector<Telemetry>>();
  const std::optional<std::uint32_t> index = roll ? find_device(*roll, seat.facts.values) : std::nullopt;
  if (!index) {
    seat.watch =
        &unwatched_.emplace_back(roll ? erred(Cause::device, "the telemetry does not list this device")
                                      : outcome_of(inability(*station.roll)));
    return;
  }
  const NamedValues& facts = (*roll)[*index].values;
  seat.watch = &station.posts.emplace_back(Post{seat.label, *index, Watch(facts)}).watch;
  seat.facts.values.insert(facts.begin(), facts.end());
  for (const Telemetry& other : *roll) {
    if (other.unable.status == GPUVET_NO_DEVICE)
      seat.lost_neighbours.push_back("the driver has lost a GPU: " + other.unable.message);
  }
}

void Monitor::ask(Station& station, bool counters) {
  ReadDevices request{.what = GPUVET_READ_SENSORS | (counters ? std::uint32_t{GPUVET_READ_COUNTERS} : 0U)};
  for (const Post& post : station.posts) request.indices.push_back(post.index);
  station.asked = Clock::now();
  station.with_counters = counters;
  if (counters) station.counted = station.asked;
  station.call = station.worker->ask(request, reading_deadline);
}

void Monitor::take(Station& station, double at) {
  const std::shared_ptr<const Call> call = std::exchange(station.call, nullptr);
  const auto* devices = call->answer<std::vector<Telemetry>>();
  size_t position = 0;
  for (Post& post : station.posts) {
    const Telemetry read = devices ? devices->at(position++) : Telemetry{inability(*call)};
    if (post.watch.record().trouble) continue;
    if (read.unable.status == GPUVET_NO_DEVICE) {
      post.watch.give_up(lost(read.unable.message));
    } else if (read.unable.status != GPUVET_OK) {
      post.watch.give_up(outcome_of(read.unable));
    } else {
      SampleEvent sample{post.label, at, numbers_of(read.values)};
      post.watch.add(sample.readings, station.with_counters, station.asked);
      if (!sample.readings.empty()) post.unreported.push_back(std::move(sample));
    }
  }
}

void Monitor::advance(Report& report) {
  const double at = report.seconds();
  for (Station& station : stations_) {
    if (station.call && !station.call->done()) continue;
    if (station.call) take(station, at);
    if (station.with_counters || at - station.reported_at >= reporting_period(at)) {
      for (Post& post : station.posts) {
        if (post.unreported.empty()) continue;
        for (const size_t index : extremes(post.unreported)) report.add(post.unreported[index]);
        post.unreported.clear();
        station.reported_at = at;
      }
    }
    const auto any = [&](auto holds) { return std::ranges::any_of(station.posts, holds, &Post::watch); };
    const bool counters = any(&Watch::wants_counters) || Clock::now() - station.counted >= counting_period;
    if (any([](const Watch& watch) { return !watch.record().trouble; }) &&
        (counters || Clock::now() - station.asked >= sampling_period)) {
      ask(station, counters);
    }
  }
}

std::vector<std::string> Monitor::unseated() const {
  std::vector<std::string> lines;
  for (const Station& station : stations_) {
    const auto* roll = station.roll->answer<std::vector<Telemetry>>();
    if (const size_t visible = station.backend->devices.size(); roll != nullptr && roll->size() > visible) {
      lines.push_back(
          fmt::format("{}: the telemetry sees {} that the runtime does not, and gpuvet cannot test",
                      station.backend->manifest.name, counted(roll->size() - visible, "GPU")));
    }
  }
  return lines;
}

}  // namespace gpuvet
