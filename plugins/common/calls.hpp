// Making a call to CUDA or HIP: the vendor's handles behind ours, the current device, and errors.
//
// `Vendor` gives what differs:
//   Result, Device, Context, Stream, Event, Module, Kernel, Address, VariableAddress   the vendor's types
//   api()             its calls under our names, once its runtime has started
//   failure(result)   a result as a Failure
//   select(context)   makes a device current
#pragma once

#include "plugins/support/boundary.hpp"

namespace gpuvet::plugin {

template <class Vendor>
struct VendorCalls {
  using Result = Vendor::Result;

  struct Opened {
    Vendor::Device device;
    Vendor::Context context;
  };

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
};

}  // namespace gpuvet::plugin
