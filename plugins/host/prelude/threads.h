// The loop that runs a kernel's threads, their indices, and the block's barriers and fences.

#ifdef __GPUVET_PLAIN__
#include <exception>
#endif

// With internal linkage the optimiser knows that no store by a kernel changes these, and keeps them in
// registers. Units that will be linked must share them.
#ifdef __GPUVET_RELOCATABLE__
#define GPUVET_PER_CORE __attribute__((weak)) __thread
#else
#define GPUVET_PER_CORE static __thread
#endif

namespace gpuvet_host {

namespace indices {
GPUVET_PER_CORE uint3 threadIdx, blockIdx;
GPUVET_PER_CORE dim3 blockDim{0, 0, 0}, gridDim{0, 0, 0};
}  // namespace indices

GPUVET_PER_CORE Context* context;
GPUVET_PER_CORE bool has_waited;
GPUVET_PER_CORE unsigned polls;
#undef GPUVET_PER_CORE

}  // namespace gpuvet_host

using gpuvet_host::indices::blockDim;
using gpuvet_host::indices::blockIdx;
using gpuvet_host::indices::gridDim;
using gpuvet_host::indices::threadIdx;

namespace gpuvet_host {

// Other threads of the block run on this core before it returns.
inline Reply wait(const Request& request) {
  const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  const Reply reply = context->services->wait(context, &request);
  threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
  has_waited = true;
  return reply;
}

inline Reply barrier(bool predicate) { return wait({Wait::barrier, 0, 0, 0, predicate}); }

// Called by what looks like a spin on a flag or a lock, so that the thread it waits for gets a turn.
inline void poll() {
  if (++polls % 64 == 0) wait({Wait::yield, 0, 0, 0, 0});
}

[[noreturn]] inline void fail(const char* reason) {
  context->services->fail(context, reason);
  __builtin_unreachable();
}

int yield_core() noexcept __asm__("sched_yield");

// Each block of a cooperative launch has a thread of the system to itself, though perhaps not a core.
inline void synchronize_grid() {
  if (context->grid_arrivals == nullptr) fail("a grid-wide sync in a launch that is not cooperative,");
  // The first thread that is still there to leave the barrier speaks for the block.
  barrier(false);
  if (!context->block_has_arrived) {
    context->block_has_arrived = true;
    const Bits blocks = Bits(gridDim.x) * gridDim.y * gridDim.z;
    const Bits all = (__atomic_fetch_add(context->grid_arrivals, 1, __ATOMIC_ACQ_REL) / blocks + 1) * blocks;
    while (__atomic_load_n(context->grid_arrivals, __ATOMIC_ACQUIRE) < all) {
      yield_core();
      wait({Wait::yield, 0, 0, 0, 0});  // which is where a block is given up when another has faulted
    }
  }
  barrier(false);
  context->block_has_arrived = false;
}

// The caller's copy of an argument need not be aligned.
template <class T>
union Argument {
  explicit Argument(const void* bytes) { __builtin_memcpy(static_cast<void*>(this), bytes, sizeof(T)); }
  ~Argument() {}
  T value;
};

// Where the parameters end, if each starts at the next multiple of its alignment, as on a GPU.
template <size_t End, class... Parameters>
struct Layout {
  static constexpr size_t end = End;
};
template <size_t End, class Next, class... Rest>
struct Layout<End, Next, Rest...>
    : Layout<(End + alignof(Next) - 1) / alignof(Next) * alignof(Next) + sizeof(Next), Rest...> {};

template <class Pointer, Pointer Kernel>
struct Threads;

template <class... Parameters, void (*Kernel)(Parameters...)>
struct Threads<void (*)(Parameters...), Kernel> {
  static_assert(Layout<0, Parameters...>::end <= __GPUVET_MAX_PARAMETER_BYTES__,
                "the kernel uses too much parameter memory");

  static void run(Context* place) {
    void* const* next = place->arguments;
    Threads{place, Argument<Parameters>(*next++).value...};  // braces evaluate from left to right
  }

  __attribute__((flatten, noinline)) Threads(Context* place, Parameters... arguments) {
    const unsigned width = place->block_size[0], height = place->block_size[1], depth = place->block_size[2];
    context = place;
    has_waited = false;
    blockDim.x = width, blockDim.y = height, blockDim.z = depth;
    gridDim.x = place->grid_size[0], gridDim.y = place->grid_size[1], gridDim.z = place->grid_size[2];
    unsigned thread = place->thread;
    unsigned x = thread % width, y = thread / width % height, z = thread / width / height;
    for (;; thread = z = 0) {
      blockIdx.x = place->block[0], blockIdx.y = place->block[1], blockIdx.z = place->block[2];
      for (; z < depth; ++z, y = 0) {
        for (; y < height; ++y, x = 0) {
          for (; x < width; ++x) {
            place->thread = thread++;
            threadIdx.x = x, threadIdx.y = y, threadIdx.z = z;
            Kernel(arguments...);
            if (has_waited) return;
          }
        }
      }
      if (--place->blocks_left == 0) return;
      for (int axis = 0; ++place->block[axis] == place->grid_size[axis]; ++axis) place->block[axis] = 0;
    }
  }
};

constexpr size_t launch_bound(size_t threads, size_t = 0, size_t = 0) { return threads; }

}  // namespace gpuvet_host

// These are used after the kernel's source, whose macros may have taken any name that is not reserved.
typedef gpuvet_host::Context __gpuvet_context;
template <class Pointer, Pointer Kernel>
inline void __gpuvet_run(__gpuvet_context* place) {
#ifdef __GPUVET_PLAIN__
  char reason[400];
  try {
    return gpuvet_host::Threads<Pointer, Kernel>::run(place);
  } catch (const std::exception& error) {
    __builtin_snprintf(reason, sizeof reason, "an exception, \"%s\",", error.what());
  } catch (...) {
    __builtin_strcpy(reason, "an exception");
  }
  gpuvet_host::fail(reason);
#else
  gpuvet_host::Threads<Pointer, Kernel>::run(place);
#endif
}
template <class... Parameters>
static const gpuvet_host::Bits* __gpuvet_sizes(void (*)(Parameters...)) {
  static const gpuvet_host::Bits sizes[] = {sizeof(Parameters)..., 0};
  return sizes;
}
// Drops `noexcept`, and rejects a function that returns a value.
template <class... Parameters>
gpuvet_host::Plain<void (*)(Parameters...)> __gpuvet_kernel_pointer(void (*)(Parameters...));

inline void __syncthreads() { gpuvet_host::barrier(false); }
inline int __syncthreads_count(int predicate) { return int(gpuvet_host::barrier(predicate).value); }
inline int __syncthreads_or(int predicate) { return gpuvet_host::barrier(predicate).value != 0; }
inline int __syncthreads_and(int predicate) { return gpuvet_host::barrier(!predicate).value == 0; }

// A block never leaves its core.
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

[[noreturn]] inline void __trap() { gpuvet_host::fail("trap"); }
