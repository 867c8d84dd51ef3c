#include "core/run/supervisor.hpp"

#include <fmt/chrono.h>

#include <list>
#include <set>

#include "core/run/rounds.hpp"

namespace gpuvet {
namespace {

using Clock = std::chrono::steady_clock;

// How long the first case may keep the others waiting: from running, so that a slow compile does not idle the
// device, and from being reported, so that they are on record if the run is killed.
constexpr std::chrono::milliseconds running_delay{200};
constexpr std::chrono::seconds reporting_delay{3};

// A case, and its place in the order that every lane follows.
struct Turn {
  const Case* test;
  size_t number;
};

bool needs_device(const Case& test) {
  const Subject subject = subject_of(test);
  return subject != Subject::record && subject != Subject::inventory;
}

std::vector<Turn> turns_for(const Seat& seat, std::span<const Case> cases) {
  std::vector<Turn> turns;
  std::vector<Turn> last;
  for (size_t number = 0; number < cases.size(); ++number) {
    const Subject subject = subject_of(cases[number]);
    if (seat.use == Use::busy && subject != Subject::inventory) continue;
    if (subject == Subject::record) {
      last.push_back({&cases[number], cases.size()});
    } else {
      turns.push_back({&cases[number], number});
    }
  }
  turns.insert(turns.end(), last.begin(), last.end());
  return turns;
}

// One seat's progress through the cases. Only a window of them is planned at a time, which bounds the memory.
class Lane {
 public:
  Lane(Crew& crew, const Seat& seat, std::shared_ptr<Worker> first, Neighbourhood& node,
       std::span<const Case> cases, const RunSettings& run)
      : seat_(seat),
        turns_(turns_for(seat, cases)),
        unplanned_(turns_),
        run_(run),
        window_size_(std::max(256U, 4 * run.jobs)) {
    if (seat.facts.has_device && seat.use != Use::busy) slot_.emplace(crew, seat, std::move(first), node);
  }

  size_t case_count() const { return turns_.size(); }
  bool finished() const { return unplanned_.empty() && window_.empty() && !(slot_ && slot_->opening()); }
  bool measuring() const {
    return std::ranges::any_of(window_, [](const Entry& entry) { return entry.job.measuring(); });
  }

  // The number of the first case that is still to be settled.
  size_t position() const {
    if (const Entry* open = first_open()) return open->number;
    return unplanned_.empty() ? SIZE_MAX : next_number();
  }
  bool waits_for_its_turn() const { return first_open() != nullptr && first_open()->job.takes_turns(); }

  std::string activity() const {
    if (window_.empty()) return "";
    double left = 0;
    for (const Entry& entry : window_) left += entry.job.seconds_left();
    const std::string time = fmt::format("{:%T} left  ", std::chrono::seconds(std::llround(left)));
    return (left < 1 ? "" : time) + seat_.label + " " + window_.front().job.test().id;
  }

  // `front` is the least position of all lanes.
  void advance(CompilePool& pool, size_t front, Report& report) {
    DeviceSlot* slot = slot_ ? &*slot_ : nullptr;
    tend_slot(false, report);
    do {
      while (!unplanned_.empty() && window_.size() < window_size_) plan_next(pool);
      const Clock::duration stalled = Clock::now() - front_since_;
      if (yielded_) drop_device_work();
      const bool compiled = pool.idle();
      bool may_send = true;
      bool behind_measurement = false;
      for (auto& [job, number, repeated] : window_) {
        job.advance(slot, {.send = may_send && !behind_measurement, .measure = number <= front && compiled});
        may_send = may_send && (stalled > running_delay || !job.has_unsent());
        behind_measurement = behind_measurement || (job.takes_turns() && !job.settled());
      }
      yield_to_newcomer(report);
      report_settled(report, stalled > reporting_delay);
    } while (window_.empty() && !unplanned_.empty() && !stopped());
    tend_slot(std::ranges::any_of(window_, [](const Entry& entry) { return entry.job.has_unsent(); }),
              report);
  }

  void report_settled(Report& report, bool out_of_order) {
    for (auto entry = window_.begin(); entry != window_.end() && (out_of_order || entry->job.settled());) {
      if (!entry->job.settled()) {
        ++entry;
        continue;
      }
      if (entry == window_.begin()) front_since_ = Clock::now();
      CheckEvent event = entry->job.event();
      // Under --repeat, the first round that fails is dumped.
      const bool again = entry->repeated && rounds_[entry->number / run_.rounds].has_trouble();
      if (const auto problem = again ? std::nullopt : entry->job.keep(event)) report.add(*problem);
      failed_ = failed_ || event.outcome.status == Status::fail;
      entry->repeated ? fold(*entry, std::move(event), report) : tell(std::move(event), report);
      entry = window_.erase(entry);
    }
  }

  // By --fail-fast.
  bool stopped() const { return failed_ && run_.fail_fast; }

  // Of a case whose rounds were cut short, a failure stands, but its passes are fewer than were asked for.
  void report_the_rest(Report& report) {
    report_settled(report, true);
    for (const auto& [turn, rounds] : rounds_) {
      if (rounds.has_trouble()) tell(rounds.event(), report);
    }
  }

 private:
  struct Entry {
    Job job;
    size_t number;  // of its turn and round together
    bool repeated = false;
  };

  size_t next_number() const { return unplanned_.front().number * run_.rounds + next_round_; }

  void plan_next(CompilePool& pool) {
    window_.push_back({Job(*unplanned_.front().test, seat_, run_, pool, next_round_), next_number()});
    Entry& entry = window_.back();
    entry.repeated = next_round_ != 0 || (run_.rounds > 1 && entry.job.is_worth_repeating());
    if (entry.repeated && ++next_round_ < run_.rounds) return;
    next_round_ = 0;
    unplanned_ = unplanned_.subspan(1);
  }

  static void tell(CheckEvent event, Report& report) {
    event.at = report.seconds();
    report.add(std::move(event));
  }

  void fold(const Entry& entry, CheckEvent event, Report& report) {
    const size_t turn = entry.number / run_.rounds;
    const std::uint64_t round = entry.number % run_.rounds;
    Rounds& rounds = rounds_[turn];
    // At once, since the remaining rounds may take long, or take the machine down.
    if (is_trouble(event) && !rounds.has_trouble()) {
      report.add(ProblemEvent{fmt::format("{} did not pass on {} in round {}, with seed {}", event.id,
                                          seat_.label, round + 1, entry.job.seed())});
    }
    rounds.add(std::move(event), round, entry.job.seed());
    if (rounds.count() < run_.rounds) return;
    tell(rounds.event(), report);
    rounds_.erase(turn);
  }

  const Entry* first_open() const {
    const auto open = std::ranges::find_if(window_, [](const Entry& entry) { return !entry.job.settled(); });
    return open == window_.end() ? nullptr : &*open;
  }

  void drop_device_work() {
    window_.remove_if(
        [](const Entry& entry) { return !entry.job.settled() && needs_device(entry.job.test()); });
  }

  // What has been found stands, and so will the record. The rest is dropped, as on a device that was busy.
  void yield_to_newcomer(Report& report) {
    if (yielded_ || !slot_ || seat_.watch == nullptr) return;
    const std::optional<std::string>& user = seat_.watch->newcomer();
    if (!user) return;
    yielded_ = true;
    slot_->halt(*user);
    drop_device_work();
    report.add(ProblemEvent{fmt::format("{} became busy, and was then left alone: {}", seat_.label, *user),
                            Doubt::busy});
  }

  void tend_slot(bool more_work, Report& report) {
    if (const auto problem = slot_ ? slot_->advance(more_work) : std::nullopt) {
      report.add(ProblemEvent{seat_.label + ": " + *problem, Doubt::device});
    }
  }

  const Seat& seat_;
  std::vector<Turn> turns_;
  std::span<const Turn> unplanned_;
  const RunSettings& run_;
  size_t window_size_;
  bool yielded_ = false;
  std::optional<DeviceSlot> slot_;
  std::list<Entry> window_;
  std::uint64_t next_round_ = 0;     // of the first unplanned case
  std::map<size_t, Rounds> rounds_;  // of the cases that are under way, by turn
  bool failed_ = false;
  Clock::time_point front_since_ = Clock::now();
};

size_t front_of(const std::list<Lane>& lanes) {
  size_t front = SIZE_MAX;
  for (const Lane& lane : lanes) front = std::min(front, lane.position());
  return front;
}

}  // namespace

void supervise(Crew& crew, std::span<const Seat> seats, std::span<const Case> cases, const RunSettings& run,
               Report& report, Monitor* monitor) {
  CompilePool pool(crew, run.jobs);
  Neighbourhood node;
  std::list<Lane> lanes;
  std::set<const Backend*> started;
  for (const Seat& seat : seats) {
    const bool first = seat.use != Use::busy && started.insert(seat.backend).second;
    lanes.emplace_back(crew, seat, first ? seat.backend->worker : nullptr, node, cases, run);
    report.add(DeviceEvent{seat.label, seat.facts.values, lanes.back().case_count()});
  }
  while (crew.interruption() == 0) {
    if (monitor != nullptr) monitor->advance(report);
    pool.collect();
    const size_t front = front_of(lanes);
    for (Lane& lane : lanes) lane.advance(pool, front, report);
    if (std::ranges::none_of(lanes, &Lane::measuring)) pool.advance();
    const auto busy = std::ranges::find_if_not(lanes, &Lane::finished);
    if (busy == lanes.end()) return;
    if (std::ranges::any_of(lanes, &Lane::stopped)) {
      report.add(ProblemEvent{"--fail-fast stopped the run at its first failure", Doubt::unfinished});
      break;
    }
    if (front_of(lanes) != front && std::ranges::any_of(lanes, &Lane::waits_for_its_turn)) continue;
    if (monitor != nullptr) monitor->advance(report);
    report.flush(busy->activity());
    crew.wait();
  }
  for (Lane& lane : lanes) lane.report_the_rest(report);
}

}  // namespace gpuvet
