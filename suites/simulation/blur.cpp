// The Gaussian blur of blur.cu, with a deviation of 2 pixels, in plain loops and in double precision.
#include <cmath>
#include <vector>

constexpr int radius = 6;

void blur(const double* image, double* blurred, int width, int height) {
  double weights[2 * radius + 1];
  double total = 0;
  for (int k = -radius; k <= radius; ++k) total += weights[k + radius] = std::exp(-k * k / 8.0);

  // One row at a time: first down the columns, into a row with mirrored margins, and then along that.
  std::vector<double> room(width + 2 * radius);
  double* row = room.data() + radius;
  for (int y = 0; y < height; ++y) {
    room.assign(room.size(), 0);
    for (int k = -radius; k <= radius; ++k) {
      int from = y + k;
      if (from < 0) from = -from - 1;
      if (from >= height) from = height - 1 - (from - height);
      for (int x = 0; x < width; ++x) row[x] += weights[k + radius] * image[from * width + x];
    }
    for (int k = 0; k < radius; ++k) {
      row[-1 - k] = row[k];
      row[width + k] = row[width - 1 - k];
    }
    for (int x = 0; x < width; ++x) {
      double sum = 0;
      for (int k = -radius; k <= radius; ++k) sum += weights[k + radius] * row[x + k];
      blurred[y * width + x] = sum / (total * total);
    }
  }
}
