// Reading the devices' telemetry, through a worker for each backend that opens no context. So it outlives a
// device's fault, and sees whether a device is busy before anything of ours has touched it.
#pragma once

#include <list>
#include <span>

#include "core/report/report.hpp"
#include "core/run/seat.hpp"
#include "core/run/watch.hpp"

namespace gpuvet {

class Monitor {
 public:
  // Starts each backend's telemetry, and does not wait for it.
  Monitor(Crew& crew, std::span<const Backend> backends);

  // Gives each seat its watch, the telemetry's facts and a first reading.
  void attend(std::span<Seat> seats);
  // Takes what has been read, and asks for more when it is time.
  void advance(Report& report);

  // A line for each backend whose telemetry sees more GPUs than its runtime: hidden ones, or MIG instances.
  std::vector<std::string> unseated() const;

 private:
  struct Post {
    std::string label;
    std::uint32_t index = 0;  // in the telemetry's order
    Watch watch;
    std::vector<SampleEvent> unreported;
  };
  struct Station {
    const Backend* backend = nullptr;
    std::shared_ptr<Worker> worker;
    std::shared_ptr<const Call> roll;  // of all that the telemetry sees
    std::shared_ptr<const Call> call;
    std::list<Post> posts;
    bool with_counters = false;  // of `call`
    Watch::Time asked;
    Watch::Time counted;
    double reported_at = 0;
  };

  void seat(Station& station, Seat& seat);
  static void ask(Station& station, bool counters);
  static void take(Station& station, double at);

  Crew& crew_;
  std::list<Station> stations_;
  std::list<Watch> unwatched_;
};

}  // namespace gpuvet
