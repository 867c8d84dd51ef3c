// Measuring a link, to the host or to a peer. Each sample sends new data out and brings it back, and a kernel
// checks it: so every byte that is timed is verified, at the speed of device memory.
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <fstream>

#include "core/base/text.hpp"
#include "core/checks/bandwidth/meter.hpp"

namespace gpuvet::bandwidth {
namespace {

using namespace gpuvet_memory;
using memory::Defect;

// Large enough that starting a copy costs under 1% on PCIe, and small enough to pin quickly.
constexpr std::uint64_t usual_link_bytes = 128 * memory::mebibyte;

constexpr std::string_view bad_link_advice =
    "Data changed or was lost on a link. Reseat the card, check its riser, cables and bridges and the link's "
    "error counts, and run again; if it recurs, take the GPU out of service. Bad memory at either end looks "
    "the same.";

// The other end of a link.
struct FarEnd {
  std::string name;
  const Device* peer = nullptr;  // null for the host
  Memory buffers[2];
};

struct Rates {
  Metric out;
  Metric back;
  Metric both;
  bool direct = true;  // not staged through the host
};

class Link {
 public:
  Link(Meter& meter, const FarEnd& far)
      : meter_(meter),
        far_(far),
        bytes_(far.buffers[0].size()),
        source_(meter.device, GPUVET_DEVICE_MEMORY, bytes_),
        target_(meter.device, GPUVET_DEVICE_MEMORY, bytes_) {}

  // The names are those of the metrics.
  Rates measure(double seconds, const std::string& out_name, const std::string& back_name) {
    refill(full_);
    send(meter_.stream, full_);
    Samples out;
    Samples back;
    repeat_for(seconds * 0.6, [&] {
      exchange(meter_.stream);
      out.push_back(rate(bytes_, start_, sent_));
      back.push_back(rate(bytes_, sent_, fetched_));
    });
    Rates rates{summary(out_name, out, "GB/s", Better::higher),
                summary(back_name, back, "GB/s", Better::higher)};
    Samples both;
    repeat_for(seconds * 0.4, [&] {
      exchange(beside_);
      both.push_back(rate_together(rates));
    });
    rates.both = summary("both_ways", both, "GB/s", Better::higher);
    // This one has not come back. And damage that the way back undoes shows only here.
    inspect(full_);
    return rates;
  }

 private:
  // Sends new data to one buffer and brings the other back: in turn, or at once if `outward` is another
  // stream.
  void exchange(const Stream& outward) {
    refill(1 - full_);
    meter_.stream.record(start_);
    outward.await(start_);
    send(outward, 1 - full_);
    outward.record(sent_);
    fetch(full_);
    outward.synchronize();
    verify(full_);
    full_ = 1 - full_;
  }

  // While both copies ran. The one that ended later had the link to itself for the rest, at its own rate.
  double rate_together(const Rates& alone) const {
    const double out = rate(bytes_, start_, sent_);
    const double back = rate(bytes_, start_, fetched_);
    const double first = std::max(out, back);
    const double share_left =
        (1 / std::min(out, back) - 1 / first) * (out < back ? alone.out : alone.back).value;
    return first * (2 - std::min(share_left, 1.0));
  }

  void refill(size_t buffer) {
    held_[buffer] = {Form::random, fresh_token()};
    meter_.sweeper.write({source_.data(), bytes_}, held_[buffer]);
  }

  void send(const Stream& on, size_t buffer) const {
    std::byte* const to = far_.buffers[buffer].data();
    if (far_.peer == nullptr) return on.copy(GPUVET_TO_HOST, to, source_.data(), bytes_);
    on.copy_peer(*far_.peer, to, meter_.device, source_.data(), bytes_);
  }

  void fetch(size_t buffer) const {
    const std::byte* const from = far_.buffers[buffer].data();
    if (far_.peer == nullptr) {
      meter_.stream.copy(GPUVET_TO_DEVICE, target_.data(), from, bytes_);
    } else {
      meter_.stream.copy_peer(meter_.device, target_.data(), *far_.peer, from, bytes_);
    }
    meter_.stream.record(fetched_);
  }

  void verify(size_t buffer) {
    meter_.sweeper.check({target_.data(), bytes_}, held_[buffer]);
    try {
      meter_.verify("after a copy from " + far_.name, bad_link_advice);
    } catch (const Defect&) {
      if (meter_.sweeper.ledger().wrong() != 0) inspect(buffer);  // it may have gone wrong on the way out
      throw;
    }
  }

  // Checks a buffer at the far end, on the host.
  void inspect(size_t buffer) const {
    std::vector<Cell> copied(far_.peer != nullptr ? memory::granule / sizeof(Cell) : 0);
    std::uint64_t wrong = 0;
    Word bits = 0;
    std::string first;
    const auto compare = [&](std::uint64_t offset, Word got, Word due) {
      if (got == due) return;
      bits |= got ^ due;
      if (wrong++ == 0)
        first = fmt::format("offset {:#x}: read {:#018x}, expected {:#018x}", offset, got, due);
    };
    for (std::uint64_t start = 0; start < bytes_; start += memory::granule) {
      const auto* cells = reinterpret_cast<const Cell*>(far_.buffers[buffer].data() + start);
      if (far_.peer != nullptr) {
        Stream::blocking(*far_.peer).copy(GPUVET_TO_HOST, copied.data(), cells, memory::granule);
        cells = copied.data();
      }
      for (std::uint64_t offset = start; offset < start + memory::granule; offset += sizeof(Cell), ++cells) {
        const Cell due = cell_at(held_[buffer], offset / sizeof(Cell));
        if (cells->low == due.low && cells->high == due.high) continue;
        compare(offset, cells->low, due.low);
        compare(offset + sizeof(Word), cells->high, due.high);
      }
    }
    if (wrong == 0) return;
    throw Defect(fmt::format("{} after a copy to {}:\n{}\nall bad bits: {:#018x}",
                             counted(wrong, "wrong word"), far_.name, first, bits),
                 bad_link_advice);
  }

  Meter& meter_;
  const FarEnd& far_;
  std::uint64_t bytes_;
  Memory source_;
  Memory target_;
  Pattern held_[2] = {};  // by each buffer at the far end
  size_t full_ = 0;       // the buffer that comes back next
  Stream beside_{meter_.device};
  Event start_{meter_.device};
  Event sent_{meter_.device};
  Event fetched_{meter_.device};
};

// Keeps this thread on the cores nearest to the device, so that what it pins is on the device's own socket.
// Memory on another can halve the rate of a healthy link.
class NearDevice {
 public:
  explicit NearDevice(const NamedValues& facts) {
    const auto address = facts.find("pci_address");
    if (address == facts.end() || sched_getaffinity(0, sizeof before_, &before_) != 0) return;
    cpu_set_t near{};
    std::ifstream list("/sys/bus/pci/devices/" + address->second + "/local_cpulist");  // 0-15,32-47
    for (unsigned first = 0; list >> first; list.ignore()) {
      unsigned last = first;
      if (list.peek() == '-') list.ignore() >> last;
      for (unsigned core = first; core <= last; ++core) CPU_SET(core, &near);
    }
    CPU_AND(&near, &near, &before_);
    moved_ = sched_setaffinity(0, sizeof near, &near) == 0;
  }
  NearDevice(const NearDevice&) = delete;
  NearDevice& operator=(const NearDevice&) = delete;
  ~NearDevice() {
    if (moved_) sched_setaffinity(0, sizeof before_, &before_);
  }

 private:
  cpu_set_t before_{};
  bool moved_ = false;
};

FarEnd host_end(const Meter& meter) {
  const std::uint64_t bytes = meter.buffer_bytes(usual_link_bytes);
  const NearDevice near(meter.spec.facts);
  FarEnd host{"the host"};
  for (Memory& buffer : host.buffers) buffer = Memory(meter.device, GPUVET_PINNED_MEMORY, bytes);
  return host;
}

// Nothing if the driver cannot copy between the two at all.
std::optional<Rates> measure_peer(Meter& meter, const std::string& label, std::uint32_t index,
                                  double seconds) {
  const Device peer(meter.context.bench.plugin(), index);
  const std::uint64_t bytes = meter.buffer_bytes(usual_link_bytes);
  FarEnd far{label, &peer};
  for (Memory& buffer : far.buffers) buffer = Memory(peer, GPUVET_DEVICE_MEMORY, bytes);
  bool direct = true;
  try {
    meter.device.access_peer(peer);
    peer.access_peer(meter.device);
  } catch (const Unsupported&) {
    direct = false;
  }
  try {
    const Memory probe(meter.device, GPUVET_DEVICE_MEMORY, sizeof(Cell));
    meter.stream.copy_peer(peer, far.buffers[0].data(), meter.device, probe.data(), probe.size());
    meter.stream.synchronize();
  } catch (const Unsupported&) {
    return std::nullopt;
  }
  Rates rates = Link(meter, far).measure(seconds, "to_peer", "from_peer");
  rates.direct = direct;
  return rates;
}

// Opening a peer takes longer than measuring it, and a pair is measured in both directions. So each pair
// falls to one of its two devices, about evenly. A device that this leaves with none takes the first.
std::vector<std::pair<std::string, std::uint32_t>> own_peers(const Meter& meter) {
  const std::vector<NamedValues> devices = list_devices(meter.context.bench.plugin());
  // Some of AMD's cards have no UUID, and partitions may share one.
  const auto is_this = [&](std::uint32_t index) {
    const auto agrees = [&](const char* fact) {
      return !devices[index].contains(fact) || devices[index].at(fact) == meter.spec.facts.at(fact);
    };
    return agrees("uuid") && agrees("pci_address") &&
           std::ranges::none_of(meter.context.peers, [&](const auto& peer) { return peer.second == index; });
  };
  std::uint32_t own = 0;
  while (own < devices.size() && !is_this(own)) ++own;
  std::vector<std::pair<std::string, std::uint32_t>> peers;
  for (const auto& peer : meter.context.peers) {
    if ((own < peer.second) == ((own + peer.second) % 2 != 0)) peers.push_back(peer);
  }
  if (peers.empty()) peers.push_back(meter.context.peers.front());
  return peers;
}

}  // namespace

Outcome measure_host_link(Meter& meter) {
  const FarEnd host = host_end(meter);
  Rates rates = Link(meter, host).measure(meter.spec.seconds, "to_host", "to_device");
  const auto [slower, faster] = std::minmax(rates.out.value, rates.back.value);
  return {.status = Status::pass,
          .metrics = {rates.back,
                      rates.out,
                      rates.both,
                      {"faster_way", faster, "GB/s"},
                      {"balance", slower / faster, ""}}};
}

Outcome measure_peers(Meter& meter) {
  if (meter.context.peers.empty())
    return skipped("there is no other device of this backend among those selected and usable");
  const auto peers = own_peers(meter);
  std::vector<std::string> lines;
  std::vector<Metric> slowest;
  double reached = 0;
  double direct = 0;
  for (const auto& [label, index] : peers) {
    std::optional<Rates> rates;
    try {
      rates = measure_peer(meter, label, index, meter.spec.seconds / static_cast<double>(peers.size()));
    } catch (const PluginError& error) {
      throw PluginError(error.status(), fmt::format("with the peer {}: {}", label, error.what()));
    }
    if (!rates) {
      lines.push_back(fmt::format("{}: the driver cannot copy to it", label));
      continue;
    }
    ++reached;
    if (rates->direct) ++direct;
    lines.push_back(fmt::format("{}: {:.1f} GB/s to it, {:.1f} from it, {:.1f} both ways, {}", label,
                                rates->out.value, rates->back.value, rates->both.value,
                                rates->direct ? "directly" : "through the host"));
    const std::vector<Metric> these = {rates->out, rates->back, rates->both};
    if (slowest.empty()) slowest = these;
    for (size_t i = 0; i < these.size(); ++i) {
      if (these[i].value < slowest[i].value) slowest[i] = these[i];
    }
  }
  const std::string account = fmt::format("{}", fmt::join(lines, "\n"));
  if (reached == 0) return skipped(account);
  slowest.push_back({"peers", reached, "devices"});
  slowest.push_back({"direct_peers", direct, "devices"});
  return {.status = Status::pass, .message = account, .metrics = std::move(slowest)};
}

}  // namespace gpuvet::bandwidth
