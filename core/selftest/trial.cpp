#include "core/selftest/trial.hpp"

#include <cstdlib>

#include "core/run/monitor.hpp"
#include "core/run/supervisor.hpp"

namespace gpuvet::selftest {
namespace {

// No search for plugins looks in this folder.
constexpr const char* planter = "lib/gpuvet-tests/faulty/gpuvet-faulty.so";
// A driver may go on counting the last trial's worker for a moment after it has gone.
constexpr std::chrono::seconds leaving_time{2};

class Collector : public Reporter {
 public:
  Collector(std::map<std::string, Findings>& by_device, std::function<void()> progress)
      : by_device_(by_device), progress_(std::move(progress)) {}

  void add(const RunEvent& event) override {
    if (const auto* check = std::get_if<CheckEvent>(&event))
      by_device_[check->device].checks[check->id] = *check;
    const auto* problem = std::get_if<ProblemEvent>(&event);
    for (auto& [device, findings] : by_device_) {
      if (problem != nullptr && problem->message.starts_with(device + ": "))
        findings.trouble = problem->message;
    }
  }
  void flush(std::string_view /*activity*/) override { progress_(); }

 private:
  std::map<std::string, Findings>& by_device_;
  std::function<void()> progress_;
};

std::optional<std::string> other_user(const Seat& seat) {
  return seat.use == Use::shared ? std::nullopt : seat.watch->other_user(0);
}

void wait_for_leavers(Crew& crew, Monitor& monitor, std::span<const Seat> seats, Report& report) {
  const auto start = std::chrono::steady_clock::now();
  crew.wait_until([&] {
    const auto now = std::chrono::steady_clock::now();
    if (now - start > leaving_time ||
        std::ranges::none_of(seats, [](const Seat& seat) { return other_user(seat).has_value(); }))
      return true;
    for (const Seat& seat : seats) seat.watch->counted_since(now);
    monitor.advance(report);
    return false;
  });
}

// The same devices, by UUID, as the planter shows them.
std::vector<Seat> seats_behind(const Backend& wrapped, std::span<const Seat* const> real_seats,
                               std::map<std::string, Findings>& by_device) {
  std::vector<Seat> seats;
  for (const Seat* real : real_seats) {
    std::string& trouble = by_device[real->label].trouble;
    if (wrapped.no_devices) {
      trouble = wrapped.no_devices->message;
    } else if (real->index >= wrapped.devices.size() ||
               name_of(device_seat(wrapped, real->index)).uuid != name_of(*real).uuid) {
      trouble = "the device is no longer there";
    } else {
      seats.emplace_back(device_seat(wrapped, real->index)).use = real->use;
    }
  }
  return seats;
}

}  // namespace

std::vector<Findings> run_trial(Crew& crew, std::span<const Seat* const> real_seats,
                                const std::string& plants, std::span<const Case> cases, RunSettings run,
                                const std::function<void()>& progress) {
  const Backend& real = *real_seats.front()->backend;
  setenv("GPUVET_FAULTY_WRAPS", real.file.c_str(), 1);
  setenv("GPUVET_FAULTS", plants.c_str(), 1);
  // Code with a fault in it must not outlive the trial.
  for (const char* slot : {";compile:", ";link:"})
    run.cache &= (';' + plants).find(slot) == std::string::npos;

  std::map<std::string, Findings> by_device;
  Report report;
  report.attach([&] { return std::make_unique<Collector>(by_device, progress); });
  Backend wrapped{.file = installation_root() / planter, .manifest = real.manifest};
  wrapped.worker = crew.hire(wrapped.file);
  Monitor monitor(crew, {&wrapped, 1});
  survey(crew, {&wrapped, 1}, Survey::devices);
  std::vector<Seat> seats = seats_behind(wrapped, real_seats, by_device);
  monitor.attend(seats);
  if (crew.interruption() == 0) wait_for_leavers(crew, monitor, seats, report);
  if (crew.interruption() == 0) {
    for (Seat& seat : seats) {
      const std::optional<std::string> user = other_user(seat);
      if (!user) continue;
      seat.use = Use::busy;
      by_device[seat.label] = {.trouble = "the device is busy, and was left alone: " + *user};
    }
    supervise(crew, seats, cases, run, report, &monitor);
  }
  crew.dismiss_all();

  std::vector<Findings> findings;
  for (const Seat* seat : real_seats)
    findings.emplace_back(by_device[seat->label]).seconds = report.seconds();
  return findings;
}

}  // namespace gpuvet::selftest
