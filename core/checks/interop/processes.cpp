// Device memory and events, shared between the worker and a partner process.
//
// The worker writes first, the partner second and the worker last, each keeping what it found. The first two
// writes are held up, so an event that does not hold the other process back shows in the data.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "core/checks/interop/lab.hpp"
#include "core/checks/interop/partner.hpp"

namespace gpuvet::interop {
namespace {

// Both ends are the same executable, so plain structs can travel.
struct Invitation {
  GpuvetTicket memory;
  GpuvetTicket event;
  std::uint64_t bytes;
  std::uint64_t answer_key;
  std::chrono::milliseconds hold;
  Plant plant;
};

class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // A message is a status, and then bytes: the text of an error, unless the status is GPUVET_OK.
  void send(std::string_view bytes, GpuvetStatus status = GPUVET_OK) const {
    const Header header{status, bytes.size()};
    for (std::string_view rest : {view_of(header), bytes}) {
      while (!rest.empty())
        rest.remove_prefix(progress(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL)));
    }
  }

  std::string receive() const {
    const auto header = value_of<Header>(receive(sizeof(Header)));
    std::string bytes = receive(header.size);
    if (header.status == GPUVET_OK) return bytes;
    if (header.status == GPUVET_BUSY) throw Skip("the device serves one process at a time");
    if (header.status == GPUVET_UNSUPPORTED) throw Unsupported(GPUVET_UNSUPPORTED, bytes);
    throw PluginError(static_cast<GpuvetStatus>(header.status), "in the second process: " + bytes);
  }

  static std::string_view view_of(const auto& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  template <class Value>
  static Value value_of(const std::string& bytes) {
    Value value{};
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

 private:
  struct Header {
    std::int64_t status;
    size_t size;
  };

  static size_t progress(ssize_t result) {
    if (result > 0) return result;
    if (result < 0 && errno == EINTR) return 0;
    throw PluginError(GPUVET_FAULT, "the second process ended without a word");
  }

  std::string receive(size_t size) const {
    std::string bytes(size, '\0');
    for (size_t done = 0; done < size;) done += progress(recv(socket_, bytes.data() + done, size - done, 0));
    return bytes;
  }

  int socket_;
};

// It stays in the worker's process group, so whatever ends the worker ends it too.
class Partner {
 public:
  explicit Partner(const GpuvetPlugin& plugin) {
    const std::string failure = "cannot start a second process";
    int sockets[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) throw_errno(failure);
    socket_ = Descriptor(sockets[0], failure);
    const Descriptor theirs(sockets[1], failure);
    Dl_info library{};
    dladdr(plugin.runtime, &library);
    std::string words[] = {"gpuvet", std::string(partner_flag), library.dli_fname};
    char* arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    const int error = posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), failure);
  }
  Partner(const Partner&) = delete;
  Partner& operator=(const Partner&) = delete;
  // It ends when its socket closes. Its memory must be back before a later check counts what is free.
  ~Partner() {
    socket_ = {};
    if (std::uncaught_exceptions() != 0) kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  Channel channel() const { return Channel(socket_.get()); }

 private:
  Descriptor socket_;
  pid_t pid_ = 0;
};

// By which the partner finds the device.
std::string mark_of(const NamedValues& facts) {
  std::string mark;
  for (const std::string_view name : {"uuid", "pci_address"}) {
    if (const auto found = facts.find(name); found != facts.end()) mark += found->second + ' ';
  }
  return mark;
}

// One process's write: it keeps what it finds in shared memory, and leaves its answer.
class Turn {
 public:
  Turn(Lane lane, const Bytes& answer)
      : lane_(lane), size_(answer.size()), memory_(lane.device, GPUVET_DEVICE_MEMORY, 2 * size_) {
    lane.stream.fill(memory_.data(), 0, size_);
    lane.stream.copy(GPUVET_TO_DEVICE, memory_.data() + size_, answer.data(), size_);
    lane.stream.synchronize();
  }

  void queue(const OwnKernels& kernels, const SharedMemory& shared, Plant plant = Plant::none) const {
    kernels.launch(lane_.stream, "exchange", covering(size_ / 16), shared.data(), size_t{1}, memory_.data(),
                   memory_.data() + size_, size_t{1}, written_under(plant, size_));
  }

  std::string found() const {
    std::string bytes(size_, '\0');
    lane_.stream.copy(GPUVET_TO_HOST, bytes.data(), memory_.data(), size_);
    lane_.stream.synchronize();
    return bytes;
  }

 private:
  Lane lane_;
  size_t size_;
  Memory memory_;
};

void partner(const std::string& plugin_file, const Channel& channel) {
  const GpuvetPlugin& plugin = load_plugin(plugin_file);
  const std::vector<NamedValues> devices = list_devices(plugin);
  const auto found = std::ranges::find(devices, channel.receive(), mark_of);
  if (found == devices.end()) throw PluginError(GPUVET_NO_DEVICE, "the device is not there");
  // Never closed: the process is about to end, which is quicker.
  const Device& device =
      *std::make_unique<Device>(plugin, static_cast<std::uint32_t>(found - devices.begin())).release();
  const Stream stream(device);
  const Lane lane{plugin, device, stream};
  channel.send({});

  const std::string image = channel.receive();
  const OwnKernels kernels(
      device,
      {.artefacts = {{"image", image}, {"signature:exchange", ""}, {"lowered:exchange", channel.receive()}}});
  const auto invitation = Channel::value_of<Invitation>(channel.receive());
  const SharedMemory shared(lane, invitation.memory);
  const SharedEvent first_written(lane, invitation.event);
  const SharedEvent last_written(lane);
  const Turn first(lane, noise(~invitation.answer_key, invitation.bytes));
  const Turn last(lane, noise(invitation.answer_key, invitation.bytes));
  Gate gate(stream);

  const bool waits = invitation.plant != Plant::no_wait;
  if (!waits) first.queue(kernels, shared);
  if (!waits) stream.synchronize();
  channel.send(Channel::view_of(last_written.ticket()));
  first_written.await(stream);
  if (waits) first.queue(kernels, shared);
  gate.hold_stream();
  last.queue(kernels, shared, invitation.plant);
  last_written.record();
  channel.send({});
  std::this_thread::sleep_for(2 * invitation.hold);  // the worker's gate opens after one
  gate.open();
  channel.send(first.found());
  channel.receive();  // the worker has finished with our event
}

}  // namespace

void serve_as_partner(const std::string& plugin_file) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "gpuvet-partner");
  const Channel channel(STDIN_FILENO);
  const auto report = [&](GpuvetStatus status, const char* text) {
    try {
      channel.send(text, status);
    } catch (const PluginError&) {
      // The worker has hung up.
    }
  };
  try {
    partner(plugin_file, channel);
  } catch (const PluginError& error) {
    report(error.status(), error.what());
  } catch (const Skip& skip) {
    report(GPUVET_UNSUPPORTED, skip.what());
  } catch (const std::exception& error) {
    report(GPUVET_OTHER_ERROR, error.what());
  }
  _exit(0);  // a driver's exit handlers can hang after a fault
}

void check_processes(Lab& lab) {
  const Spec& spec = lab.spec;
  const Lane lane = lab.lane;
  const SharedMemory shared(lane, spec.bytes);
  const SharedEvent first_written(lane);
  const Partner partner(lane.plugin);
  const Channel channel = partner.channel();
  channel.send(mark_of(spec.facts));
  const OwnKernels& kernels = lab.kernels();
  const Bytes offer = noise(fresh_token(), spec.bytes);
  const Turn first(lane, offer);
  const Turn last(lane, offer);
  channel.receive();  // it has opened the device, which is the slow part

  Gate gate(lane.stream);
  gate.hold_stream();
  first.queue(kernels, shared);
  first_written.record();
  const Invitation invitation{shared.ticket(), first_written.ticket(), spec.bytes, fresh_token(), spec.hold,
                              spec.plant};
  channel.send(artefact_of(*lab.context.builds.front(), "", "image"));
  channel.send(artefact_of(*lab.context.builds.front(), "lowered:", "exchange"));
  channel.send(Channel::view_of(invitation));
  const auto ticket = Channel::value_of<GpuvetTicket>(channel.receive());
  std::this_thread::sleep_for(spec.hold);
  gate.open();

  std::string ours;
  std::string theirs;
  {
    const SharedEvent last_written(lane, ticket);
    channel.receive();  // its record is queued
    last_written.await(lane.stream);
    last.queue(kernels, shared);
    theirs = channel.receive();
    ours = last.found();
  }
  channel.send({});
  require_same(std::as_bytes(std::span(theirs)), offer,
               "the second process did not see what the first wrote");
  require_same(std::as_bytes(std::span(ours)), noise(invitation.answer_key, spec.bytes),
               "the first process did not see what the second wrote");
}

}  // namespace gpuvet::interop
