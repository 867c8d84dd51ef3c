// The runtime table of a GPU plugin, written once over CUDA's driver API and HIP's module API.
//
// `Vendor` gives, beside what calls.hpp and kernels.hpp ask for:
//   attributes(), describe(device, sink)   the facts that are attributes, and those that are not
//   open, close                            a device's context
//   not_ready, copy
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdio>
#include <memory>
#include <string>
#include <tuple>

#include "plugins/common/calls.hpp"
#include "plugins/common/kernels.hpp"

namespace gpuvet::plugin {

template <class Attribute>
struct AttributeFact {
  const char* fact;
  Attribute attribute;
  bool may_be_zero = false;  // elsewhere zero is how a vendor says that it does not know
};

template <class Vendor>
class Runtime : VendorCalls<Vendor> {
  using Result = Vendor::Result;
  using Address = Vendor::Address;
  using Calls = VendorCalls<Vendor>;
  using Opened = Calls::Opened;
  using Calls::check;
  using Calls::native;
  using Calls::on;
  using Calls::require;

  struct Callback {
    void (*function)(void*);
    void* argument;
  };

  // The same flags for both vendors.
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr unsigned register_mapped = 2;

  static Vendor::Device device_at(uint32_t index) {
    typename Vendor::Device device{};
    require(Vendor::api().get_device(&device, static_cast<int>(index)));
    return device;
  }

  static void count_devices(uint32_t* count) {
    int devices = 0;
    require(Vendor::api().count_devices(&devices));
    if (devices == 0) throw Failure(GPUVET_NO_DEVICE, "the driver sees no GPU");
    *count = devices;
  }

  static void describe_device(uint32_t index, const GpuvetSink* facts) {
    const auto& api = Vendor::api();
    const auto device = device_at(index);
    if (char name[256] = ""; api.device_name(name, sizeof name - 1, device) == 0 && name[0] != '\0') {
      put(facts, "device_name", name);
    }
    if (char address[32] = ""; api.pci_address(address, sizeof address - 1, device) == 0) {
      std::ranges::transform(address, address,
                             [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
      put(facts, "pci_address", address);
    }
    if (size_t bytes = 0; api.total_memory(&bytes, device) == 0 && bytes != 0) {
      put(facts, "memory_bytes", fmt::to_string(bytes));
    }
    for (const auto& [fact, attribute, may_be_zero] : Vendor::attributes()) {
      int value = -1;
      if (api.get_attribute(&value, attribute, device) == 0 && value >= (may_be_zero ? 0 : 1)) {
        put(facts, fact, fmt::to_string(value));
      }
    }
    Vendor::describe(device, facts);
  }

  static void open_device(uint32_t index, GpuvetDevice** device) {
    auto opened = std::make_unique<Opened>(Opened{device_at(index), {}});
    require(Vendor::open(opened->device, &opened->context));
    *device = reinterpret_cast<GpuvetDevice*>(opened.release());
  }

  static void close_device(GpuvetDevice* device) {
    const std::unique_ptr<Opened> opened(reinterpret_cast<Opened*>(device));
    require(Vendor::close(opened->device));
  }

  static void allocate(GpuvetDevice* device, GpuvetMemory kind, size_t size, void** address) {
    if (kind == GPUVET_PINNED_MEMORY) return check(on(device).allocate_pinned(address, size, 0));
    Address allocated{};
    check(on(device).allocate(&allocated, size));
    *address = std::bit_cast<void*>(allocated);
  }

  static void release(GpuvetDevice* device, GpuvetMemory kind, void* address) {
    if (kind == GPUVET_PINNED_MEMORY) return check(on(device).release_pinned(address));
    check(on(device).release(std::bit_cast<Address>(address)));
  }

  static void free_memory(GpuvetDevice* device, size_t* bytes) {
    size_t total = 0;
    check(on(device).memory_info(bytes, &total));
  }

  static void create_stream(GpuvetDevice* device, GpuvetStream** stream) {
    typename Vendor::Stream created{};
    check(on(device).create_stream(&created, non_blocking_stream));
    *stream = reinterpret_cast<GpuvetStream*>(created);
  }

  static void destroy_stream(GpuvetDevice* device, GpuvetStream* stream) {
    check(on(device).destroy_stream(native(stream)));
  }

  static void synchronize(GpuvetDevice* device, GpuvetStream* stream) {
    const Result result = on(device).synchronize(native(stream));
    // The driver leaves what kernels printed in the C library's buffers.
    std::fflush(stdout);
    std::fflush(stderr);
    check(result);
  }

  static void copy(GpuvetDevice* device, GpuvetStream* stream, GpuvetDirection direction, void* to,
                   const void* from, size_t size) {
    on(device);
    check(Vendor::copy(direction, to, from, size, native(stream)));
  }

  static void fill(GpuvetDevice* device, GpuvetStream* stream, void* to, uint32_t value, uint32_t width,
                   size_t size) {
    const auto& api = on(device);
    const auto with = [&](auto blocking, auto queued, auto element) {
      const auto start = std::bit_cast<typename Vendor::VariableAddress>(to);
      check(stream == nullptr ? blocking(start, element, size / width)
                              : queued(start, element, size / width, native(stream)));
    };
    if (width == 1) return with(api.fill_8_blocking, api.fill_8, static_cast<uint8_t>(value));
    if (width == 2) return with(api.fill_16_blocking, api.fill_16, static_cast<uint16_t>(value));
    with(api.fill_32_blocking, api.fill_32, value);
  }

  static void create_event(GpuvetDevice* device, GpuvetEvent** event) {
    typename Vendor::Event created{};
    check(on(device).create_event(&created, 0));
    *event = reinterpret_cast<GpuvetEvent*>(created);
  }

  static void destroy_event(GpuvetDevice* device, GpuvetEvent* event) {
    check(on(device).destroy_event(native(event)));
  }

  static void record_event(GpuvetDevice* device, GpuvetStream* stream, GpuvetEvent* event) {
    check(on(device).record_event(native(event), native(stream)));
  }

  static void await_event(GpuvetDevice* device, GpuvetStream* stream, GpuvetEvent* event) {
    check(on(device).await_event(native(stream), native(event), 0));
  }

  static void seconds_between(GpuvetDevice* device, GpuvetEvent* start, GpuvetEvent* end, double* seconds) {
    float milliseconds = 0;
    check(on(device).elapsed_time(&milliseconds, native(start), native(end)));
    *seconds = milliseconds / 1e3;
  }

  static void register_memory(GpuvetDevice* device, void* address, size_t size) {
    check(on(device).register_memory(address, size, register_mapped));
  }

  static void unregister_memory(GpuvetDevice* device, void* address) {
    check(on(device).unregister_memory(address));
  }

  static void map_memory(GpuvetDevice* device, void* address, void** on_device) {
    Address mapped{};
    check(on(device).map_memory(&mapped, address, 0));
    *on_device = std::bit_cast<void*>(mapped);
  }

  static void allocate_on_stream(GpuvetDevice* device, GpuvetStream* stream, size_t size, void** address) {
    Address allocated{};
    check(on(device).allocate_on_stream(&allocated, size, native(stream)));
    *address = std::bit_cast<void*>(allocated);
  }

  static void release_on_stream(GpuvetDevice* device, GpuvetStream* stream, void* address) {
    check(on(device).release_on_stream(std::bit_cast<Address>(address), native(stream)));
  }

  static void query_event(GpuvetDevice* device, GpuvetEvent* event, uint32_t* happened) {
    const Result result = on(device).query_event(native(event));
    if (result != Vendor::not_ready) check(result);
    *happened = result == 0 ? 1 : 0;
  }

  static void synchronize_event(GpuvetDevice* device, GpuvetEvent* event) {
    check(on(device).synchronize_event(native(event)));
  }

  // Unlike the newer call for host functions, this one is in ROCm 5.2, and still calls after a fault.
  static void add_callback(GpuvetDevice* device, GpuvetStream* stream, void (*function)(void*),
                           void* argument) {
    const auto relay = [](Vendor::Stream /*stream*/, Result /*status*/, void* held) {
      const std::unique_ptr<Callback> callback(static_cast<Callback*>(held));
      callback->function(callback->argument);
    };
    auto callback = std::make_unique<Callback>(Callback{function, argument});
    check(on(device).add_callback(native(stream), relay, callback.get(), 0));
    std::ignore = callback.release();
  }

  // The vendors' errors for a pair with no path between them do not say that it is one.
  static void access_peer(GpuvetDevice* device, GpuvetDevice* peer) {
    const auto& api = on(device);
    int possible = 0;
    check(api.can_access_peer(&possible, native(device).device, native(peer).device));
    if (possible == 0) throw Failure(GPUVET_UNSUPPORTED, "the driver offers no direct path to it");
    check(api.access_peer(native(peer).context, 0));
  }

  static void copy_peer(GpuvetDevice* device, GpuvetStream* stream, GpuvetDevice* to_device, void* to,
                        GpuvetDevice* from_device, const void* from, size_t size) {
    const auto& api = on(device);
    const auto with = [&](auto function, auto... last) {
      check(function(std::bit_cast<Address>(to), native(to_device).context, std::bit_cast<Address>(from),
                     native(from_device).context, size, last...));
    };
    if (stream == nullptr) return with(api.copy_peer_blocking);
    with(api.copy_peer, native(stream));
  }

 public:
  static constexpr GpuvetRuntime table{
      .count_devices = entry<&count_devices>,
      .describe_device = entry<&describe_device>,
      .open_device = entry<&open_device>,
      .close_device = entry<&close_device>,
      .allocate = entry<&allocate>,
      .release = entry<&release>,
      .free_memory = entry<&free_memory>,
      .create_stream = entry<&create_stream>,
      .destroy_stream = entry<&destroy_stream>,
      .synchronize = entry<&synchronize>,
      .copy = entry<&copy>,
      .fill = entry<&fill>,
      .create_event = entry<&create_event>,
      .destroy_event = entry<&destroy_event>,
      .record_event = entry<&record_event>,
      .await_event = entry<&await_event>,
      .seconds_between = entry<&seconds_between>,
      .load_module = entry<&Kernels<Vendor>::load_module>,
      .unload_module = entry<&Kernels<Vendor>::unload_module>,
      .find_kernel = entry<&Kernels<Vendor>::find_kernel>,
      .find_variable = entry<&Kernels<Vendor>::find_variable>,
      .allow_shared_bytes = entry<&Kernels<Vendor>::allow_shared_bytes>,
      .launch = entry<&Kernels<Vendor>::launch>,
      .register_memory = entry<&register_memory>,
      .unregister_memory = entry<&unregister_memory>,
      .map_memory = entry<&map_memory>,
      .allocate_on_stream = entry<&allocate_on_stream>,
      .release_on_stream = entry<&release_on_stream>,
      .query_event = entry<&query_event>,
      .synchronize_event = entry<&synchronize_event>,
      .add_callback = entry<&add_callback>,
      .prefer_cache = entry<&Kernels<Vendor>::prefer_cache>,
      .occupancy = entry<&Kernels<Vendor>::occupancy>,
      .access_peer = entry<&access_peer>,
      .copy_peer = entry<&copy_peer>,
  };
};

}  // namespace gpuvet::plugin
