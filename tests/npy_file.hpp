// .npy files for tests, made without the code that is under test.
#pragma once

#include <string>
#include <vector>

namespace gpuvet::testing {

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

inline std::string npy_file(const std::string& dictionary, const std::string& elements, char version = 1) {
  const std::string length = bytes_of<size_t>({dictionary.size() + 1}).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + '\n' + elements;
}

// Byte for byte what numpy.save writes for a small array.
inline std::string npy_of(const std::string& type, const std::string& shape, const std::string& elements) {
  std::string dictionary = "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }";
  dictionary.resize(117, ' ');
  return npy_file(dictionary, elements);
}

}  // namespace gpuvet::testing
