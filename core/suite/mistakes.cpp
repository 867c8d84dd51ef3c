#include "core/suite/mistakes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuvet {

void Mistakes::add(Place place, Mistake mistake) {
  constexpr int most_at_one_place = 4;
  const auto [first, last] = found_.equal_range(place);
  const auto same = [&](const auto& earlier) { return earlier.second.message == mistake.message; };
  if (std::distance(first, last) < most_at_one_place && std::none_of(first, last, same)) {
    found_.emplace(place, std::move(mistake));
  }
}

std::vector<std::string> Mistakes::lines(const std::string& file, std::span<const std::string> files) const {
  std::vector<std::string> shown;
  for (const auto& [place, mistake] : found_)
    shown.push_back(error_line(place.file == 0 ? file : files[place.file], place, mistake.message));
  return shown;
}

std::string error_line(const std::string& file, Place place, std::string_view message) {
  return place.line == 0 ? fmt::format("{}: error: {}", file, message)
                         : fmt::format("{}:{}:{}: error: {}", file, place.line, place.column, message);
}

}  // namespace gpuvet
