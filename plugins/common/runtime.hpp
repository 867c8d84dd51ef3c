// The runtime table of a GPU plugin, written once over CUDA's driver API and HIP's module API.
//
// `Vendor` gives what differs:
//   Result, Device, Context, Stream, Event, Module, Kernel, Address, VariableAddress   the vendor's types
//   api()                   its calls under the names used below, once its runtime has started
//   failure(result)         a result as a Failure
//   attributes(), describe(device, sink)   the facts that are attributes, and those that are not
//   open, close, select     a device's context
//   not_ready, registers_attribute, max_threads_attribute, multiprocessors_attribute, cooperative_attribute
//   copy, allow_shared_bytes, prefer_cache, launch_cooperative
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdio>
#include <memory>
#include <string>
#include <tuple>

#include "core/abi/kernels.h"
#include "plugins/common/elf.hpp"
#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin {

template <class Attribute>
struct AttributeFact {
  const char* fact;
  Attribute attribute;
  bool may_be_zero = false;  // elsewhere zero is how a vendor says that it does not know
};

template <class Vendor>
class Runtime {
  using Result = Vendor::Result;
  using Address = Vendor::Address;

  struct Opened {
    Vendor::Device device;
    Vendor::Context context;
  };

  struct Callback {
    void (*function)(void*);
    void* argument;
  };

  // The same flags for both vendors.
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr unsigned register_mapped = 2;

  static const Opened& native(GpuvetDevice* device) { return *reinterpret_cast<Opened*>(device); }
  static Vendor::Stream native(GpuvetStream* stream) { return reinterpret_cast<Vendor::Stream>(stream); }
  static Vendor::Event native(GpuvetEvent* event) { return reinterpret_cast<Vendor::Event>(event); }
  static Vendor::Module native(GpuvetModule* module) { return reinterpret_cast<Vendor::Module>(module); }
  static Vendor::Kernel native(GpuvetKernel* kernel) { return reinterpret_cast<Vendor::Kernel>(kernel); }

  static void require(Result result) {
    if (result != 0) throw Vendor::failure(result);
  }

  // A fault is sticky: even a harmless call repeats it.
  static bool is_sticky(Result result) {
    size_t available = 0;
    size_t total = 0;
    return Vendor::api().memory_info(&available, &total) == result;
  }

 public:
  // For a call on an open device. `invalid` is what an invalid argument means for that call.
  static void check(Result result, GpuvetStatus invalid = GPUVET_INVALID_ARGUMENT) {
    if (result == 0) return;
    const Failure failure = Vendor::failure(result);
    GpuvetStatus status = failure.status == GPUVET_INVALID_ARGUMENT ? invalid : failure.status;
    // Each release adds faults that no table has yet, and ROCm can store one under an ordinary code.
    if (is_sticky(result)) status = GPUVET_FAULT;
    throw Failure(status, failure.what(), failure.code, failure.name);
  }

  // The current device belongs to a thread, and calls may come from any thread, for any device.
  static const auto& on(GpuvetDevice* device) {
    check(Vendor::select(native(device).context));
    return Vendor::api();
  }

 private:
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

  static void load_module(GpuvetDevice* device, GpuvetBytes image, GpuvetModule** module) {
    // Neither vendor's call takes a size: it would read on past the end of a truncated image.
    if (const std::string_view bytes(image.data, image.size);
        is_elf(bytes) && declared_size(bytes) > image.size) {
      throw Failure(GPUVET_BAD_IMAGE, fmt::format("the image is truncated: it has {} of its {} bytes",
                                                  image.size, declared_size(bytes)));
    }
    typename Vendor::Module loaded{};
    check(on(device).load_module(&loaded, image.data), GPUVET_BAD_IMAGE);
    *module = reinterpret_cast<GpuvetModule*>(loaded);
  }

  static void unload_module(GpuvetDevice* device, GpuvetModule* module) {
    check(on(device).unload_module(native(module)));
  }

  static void find_kernel(GpuvetDevice* device, GpuvetModule* module, const char* name,
                          GpuvetKernel** kernel) {
    typename Vendor::Kernel found{};
    check(on(device).find_kernel(&found, native(module), name));
    *kernel = reinterpret_cast<GpuvetKernel*>(found);
  }

  static void find_variable(GpuvetDevice* device, GpuvetModule* module, const char* name, void** address,
                            size_t* size) {
    typename Vendor::VariableAddress found{};
    check(on(device).find_variable(&found, size, native(module), name));
    *address = std::bit_cast<void*>(found);
  }

  static void allow_shared_bytes(GpuvetDevice* device, GpuvetKernel* kernel, uint32_t bytes) {
    on(device);
    check(Vendor::allow_shared_bytes(native(kernel), static_cast<int>(bytes)), GPUVET_REFUSED);
  }

  static void check_launch(Result result) {
    if (result == 0) return;
    // HIP answers a block beyond the kernel's launch bounds with the code of a fault.
    if (Failure failure = Vendor::failure(result); failure.status == GPUVET_FAULT && !is_sticky(result)) {
      throw Failure(GPUVET_REFUSED, failure.what(), failure.code, failure.name);
    }
    check(result, GPUVET_REFUSED);
  }

  static void launch(GpuvetDevice* device, GpuvetStream* stream, GpuvetKernel* kernel,
                     const GpuvetLaunch* how) {
    check_launch(on(device).launch(native(kernel), how->grid[0], how->grid[1], how->grid[2], how->block[0],
                                   how->block[1], how->block[2], how->shared_bytes, native(stream),
                                   how->arguments, nullptr));
  }

  static int attribute_of(GpuvetDevice* device, auto attribute) {
    int value = 0;
    check(on(device).get_attribute(&value, attribute, native(device).device));
    return value;
  }

  static void resident_blocks(GpuvetDevice* device, GpuvetKernel* kernel, uint32_t threads,
                              uint32_t shared_bytes, uint32_t* blocks) {
    int each = 0;
    check(on(device).occupancy(&each, native(kernel), static_cast<int>(threads), shared_bytes));
    *blocks = each * attribute_of(device, Vendor::multiprocessors_attribute);
  }

  static void launch_cooperative(GpuvetDevice* device, GpuvetStream* stream, GpuvetKernel* kernel,
                                 const GpuvetLaunch* how) {
    if (attribute_of(device, Vendor::cooperative_attribute) == 0)
      throw Failure(GPUVET_UNSUPPORTED, "the device has no cooperative launch");
    check_launch(Vendor::launch_cooperative()(native(kernel), how->grid[0], how->grid[1], how->grid[2],
                                              how->block[0], how->block[1], how->block[2], how->shared_bytes,
                                              native(stream), how->arguments));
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

  static void prefer_cache(GpuvetDevice* device, GpuvetKernel* kernel, GpuvetCachePreference preference) {
    on(device);
    check(Vendor::prefer_cache(native(kernel), preference));
  }

  static void occupancy(GpuvetDevice* device, GpuvetKernel* kernel, uint32_t threads,
                        GpuvetOccupancy* answer) {
    const auto& api = on(device);
    int registers = 0;
    int max_threads = 0;
    int blocks = 0;
    check(api.get_kernel_attribute(&registers, Vendor::registers_attribute, native(kernel)));
    check(api.get_kernel_attribute(&max_threads, Vendor::max_threads_attribute, native(kernel)));
    check(api.occupancy(&blocks, native(kernel), static_cast<int>(threads), 0));
    *answer = {static_cast<uint32_t>(registers), static_cast<uint32_t>(max_threads),
               static_cast<uint32_t>(blocks)};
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
  static constexpr GpuvetCooperative cooperative_table{entry<&resident_blocks>, entry<&launch_cooperative>};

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
      .load_module = entry<&load_module>,
      .unload_module = entry<&unload_module>,
      .find_kernel = entry<&find_kernel>,
      .find_variable = entry<&find_variable>,
      .allow_shared_bytes = entry<&allow_shared_bytes>,
      .launch = entry<&launch>,
      .register_memory = entry<&register_memory>,
      .unregister_memory = entry<&unregister_memory>,
      .map_memory = entry<&map_memory>,
      .allocate_on_stream = entry<&allocate_on_stream>,
      .release_on_stream = entry<&release_on_stream>,
      .query_event = entry<&query_event>,
      .synchronize_event = entry<&synchronize_event>,
      .add_callback = entry<&add_callback>,
      .prefer_cache = entry<&prefer_cache>,
      .occupancy = entry<&occupancy>,
      .access_peer = entry<&access_peer>,
      .copy_peer = entry<&copy_peer>,
  };
};

}  // namespace gpuvet::plugin
