#include "core/checks/kernel/arena.hpp"

#include <fmt/core.h>

#include <chrono>

#include "core/base/hash.hpp"
#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "core/checks/kernel/vulkan_buffers.hpp"

namespace gpuvet::kernel {
namespace {

constexpr size_t guard_bytes = 4096;
constexpr size_t alignment = 256;

// Around floats, guards and poison are signalling NaNs: any arithmetic on one changes it, even adding zero,
// and reading one spoils the result. Around integers they avoid small values and all ones, which kernels
// often write.
struct Filler {
  std::uint64_t guard_fixed;
  std::uint64_t guard_random;
  std::uint64_t poison[2];
};

Filler filler_for(Type type) {
  switch (type) {
    case Type::f16:
      return {0x7c017c017c017c01, 0x01fe01fe01fe01fe, {0xfda5, 0xfc5a}};
    case Type::bf16:
      return {0x7f817f817f817f81, 0x003e003e003e003e, {0xffa5, 0xff9a}};
    case Type::f32:
      return {0x7f8000017f800001, 0x003ffffe003ffffe, {0xffa5a5a5, 0xff9a5a5a}};
    case Type::f64:
      return {0x7ff0000000000001, 0x0007fffffffffffe, {0xfff5a5a5a5a5a5a5, 0xfff25a5a5a5a5a5a}};
    default:
      const size_t unused = 64 - 8 * size_of(type);
      return {0x8080808080808080,
              0x3f3f3f3f3f3f3f3f,
              {0xa5a5a5a5a5a5a5a5 >> unused, 0x5a5a5a5a5a5a5a5aU >> unused}};
  }
}

// No two bands are alike, so a kernel that copies past the end of two buffers is seen too.
void fill_guard(std::vector<std::byte>& band, Type type, std::uint64_t key) {
  const Filler filler = filler_for(type);
  for (size_t at = 0; at < band.size(); at += 8) {
    const std::uint64_t word = filler.guard_fixed | (random_bits(key, at) & filler.guard_random);
    std::memcpy(band.data() + at, &word, std::min<size_t>(8, band.size() - at));
  }
}

}  // namespace

std::uint64_t poison_bits(Type type, int round) { return filler_for(type).poison[round]; }

void for_each_piece(size_t count, const std::function<void(size_t, size_t)>& body) {
  // An element takes from a nanosecond to a microsecond, so the first piece tells how many are worth a
  // thread.
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration worth_a_thread = std::chrono::microseconds(200);
  const Clock::time_point start = Clock::now();
  body(0, std::min(count, piece_elements));
  if (count <= piece_elements) return;
  const size_t share =
      piece_elements * (worth_a_thread / std::max(Clock::now() - start, Clock::duration(1)) + 1);
  parallel_for((count - piece_elements - 1) / share + 1, [&](size_t task) {
    const size_t from = piece_elements + task * share;
    for (size_t first = from; first < std::min(count, from + share); first += piece_elements) {
      body(first, std::min(piece_elements, count - first));
    }
  });
}

Arena::Arena(Workbench& bench, std::span<const BoundBuffer> buffers)
    : stream_(bench.stream()), buffers_(buffers) {
  for (const BoundBuffer& buffer : buffers) {
    const size_t padding = (alignment - buffer.bytes() % alignment) % alignment;
    slots_.push_back({size_ + guard_bytes, std::vector<std::byte>(guard_bytes),
                      std::vector<std::byte>(padding + guard_bytes)});
    size_ += buffer.bytes() + padding + 2 * guard_bytes;
  }
  if (size_ == 0) return;
  window_size_ = std::min<std::uint64_t>(size_, window_bytes);
  device_ = bench.scratch(GPUVET_DEVICE_MEMORY, size_);
  windows_ = bench.scratch(GPUVET_PINNED_MEMORY, 2 * window_size_);
  for (size_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    slot.address = device_ + slot.start;
    if (!buffers[index].in_vulkan) continue;
    if (!vulkan_) vulkan_ = std::make_shared<VulkanBuffers>(bench, *buffers[index].in_vulkan, window_size_);
    const size_t whole = guard_bytes + buffers[index].bytes() + slot.after.size();
    slot.address = vulkan_->add(slot.start - guard_bytes, whole) + guard_bytes;
  }
}

void Arena::upload(int poison_round, std::uint64_t guard_key) {
  for (size_t index = 0; index < slots_.size(); ++index) {
    fill_guard(slots_[index].before, buffers_[index].type, random_bits(guard_key, 2 * index));
    fill_guard(slots_[index].after, buffers_[index].type, random_bits(guard_key, 2 * index + 1));
  }
  for (std::uint64_t start = 0; start < size_; start += window_size_) {
    const std::uint64_t end = std::min(size_, start + window_size_);
    if (is_all_scratch(start, end)) continue;
    if (start != 0) stream_.synchronize();
    fill_window(start, end, poison_round);
    stream_.copy(GPUVET_TO_DEVICE, device_ + start, windows_, end - start);
    if (vulkan_) vulkan_->write(start, {windows_, end - start});
  }
}

bool Arena::is_all_scratch(std::uint64_t start, std::uint64_t end) const {
  for (size_t index = 0; index < slots_.size(); ++index) {
    const std::uint64_t first = slots_[index].start;
    if (buffers_[index].scratch && first <= start && end <= first + buffers_[index].bytes()) return true;
  }
  return false;
}

void Arena::fill_window(std::uint64_t start, std::uint64_t end, int poison_round) const {
  // Calls `fill` with the offset and size of the part of a region that lies in the window, and its place
  // there.
  const auto overlap = [&](std::uint64_t region, std::uint64_t size, const auto& fill) {
    const std::uint64_t from = std::max(region, start);
    const std::uint64_t to = std::min(region + size, end);
    if (from < to) fill(from - region, to - from, windows_ + (from - start));
  };
  const auto copy_band = [&](std::uint64_t region, const std::vector<std::byte>& band) {
    overlap(region, band.size(),
            [&](size_t offset, size_t size, std::byte* to) { std::memcpy(to, band.data() + offset, size); });
  };
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const BoundBuffer& buffer = buffers_[index];
    const size_t element = size_of(buffer.type);
    copy_band(slot.start - guard_bytes, slot.before);
    copy_band(slot.start + buffer.bytes(), slot.after);
    overlap(slot.start, buffer.bytes(), [&](std::uint64_t offset, size_t size, std::byte* to) {
      for_each_piece(size / element, [&](size_t first, size_t length) {
        if (buffer.initial)
          return buffer.initial->generate(offset / element + first, length, to + first * element);
        with_type(buffer.type, [&]<class T>(T) {
          const T poison = from_bits<T>(poison_bits(buffer.type, poison_round));
          for (size_t at = first; at < first + length; ++at) store(to, at, poison);
        });
      });
    });
  }
}

void Arena::finish() {
  if (size_ != 0 && size_ == window_size_)
    stream_.copy(GPUVET_TO_HOST, windows_ + window_size_, device_, size_);
  stream_.synchronize();
  if (vulkan_ && size_ == window_size_) vulkan_->read(0, {windows_ + window_size_, size_});
}

const std::byte* Arena::fetch(std::uint64_t offset, size_t size, int window) const {
  if (size_ == window_size_) return windows_ + window_size_ + offset;
  std::byte* to = windows_ + window * window_size_;
  stream_.copy(GPUVET_TO_HOST, to, device_ + offset, size);
  stream_.synchronize();
  if (vulkan_) vulkan_->read(offset, {to, size});
  return to;
}

const std::byte* Arena::read(BufferIndex slot, std::uint64_t offset, size_t size, int window) const {
  return fetch(slots_[slot].start + offset, size, window);
}

std::string Arena::overrun(BufferIndex slot, const std::string& name) const {
  const BoundBuffer& buffer = buffers_[slot];
  const auto element = static_cast<std::int64_t>(size_of(buffer.type));
  const auto inspect = [&](const std::vector<std::byte>& band, std::int64_t offset,
                           std::string_view side) -> std::string {
    const std::byte* found = fetch(slots_[slot].start + offset, band.size(), 0);
    if (std::memcmp(found, band.data(), band.size()) == 0) return {};
    std::vector<std::int64_t> changed;
    for (std::int64_t at = 0; at < std::ssize(band); at += element) {
      if (std::memcmp(found + at, band.data() + at, element) != 0) changed.push_back((offset + at) / element);
    }
    const std::string last = changed.size() > 1 ? fmt::format(" to {}[{}]", name, changed.back()) : "";
    return fmt::format("written {} of {}, which has {}: {}[{}]{}", side, name,
                       counted(buffer.count, "element"), name, changed.front(), last);
  };
  const std::string after =
      inspect(slots_[slot].after, static_cast<std::int64_t>(buffer.bytes()), "past the end");
  return after.empty() ? inspect(slots_[slot].before, -std::int64_t{guard_bytes}, "before the start") : after;
}

}  // namespace gpuvet::kernel
