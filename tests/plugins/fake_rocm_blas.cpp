// A libhipblaslt and librocblas in one, declared from AMD's headers apart from the plugin's own declarations.
// In place of a product it writes, as text, what it was asked. Its hipBLASLt has no FP64.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

namespace {

constexpr size_t text_bytes = 256;
constexpr int chosen_algorithm = 77;

using Text = std::string;

int create(Text** object, const Text& text) {
  *object = new Text(text);
  return 0;
}

Text words(auto... numbers) { return ((" " + std::to_string(numbers)) + ...); }

Text scalar(const void* value, bool is_double, bool is_integer) {
  if (is_integer) return words(*static_cast<const std::int32_t*>(value));
  return words(
      static_cast<int>(is_double ? *static_cast<const double*>(value) : *static_cast<const float*>(value)));
}

Text text_at(const void* operand) { return " " + Text(static_cast<const char*>(operand)); }

int answer(void* result, const Text& text) {
  std::snprintf(static_cast<char*>(result), text_bytes, "%s", text.c_str());
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int destroy(const Text* object) {
  delete object;
  return 0;
}
#define GPUVET_DESTROYS(symbol) int symbol(const Text*) __attribute__((alias("destroy")))
GPUVET_DESTROYS(hipblasLtDestroy);
GPUVET_DESTROYS(hipblasLtMatmulDescDestroy);
GPUVET_DESTROYS(hipblasLtMatrixLayoutDestroy);
GPUVET_DESTROYS(hipblasLtMatmulPreferenceDestroy);
GPUVET_DESTROYS(rocblas_destroy_handle);

int hipblasLtCreate(Text** handle) { return create(handle, ""); }
int hipblasLtMatmulPreferenceCreate(Text** preference) { return create(preference, ""); }
int hipblasLtMatmulDescCreate(Text** operation, int compute, int scale) {
  return create(operation, words(compute, scale));
}
int hipblasLtMatrixLayoutCreate(Text** layout, int type, std::uint64_t rows, std::uint64_t columns,
                                std::int64_t stride) {
  return create(layout, words(type, rows, columns, stride) + ",");
}
int hipblasLtMatmulDescSetAttribute(Text* operation, int attribute, const std::int32_t* value, size_t size) {
  *operation += words(attribute, *value) + ",";
  return size == sizeof *value ? 0 : 3;
}
int hipblasLtMatmulPreferenceSetAttribute(Text* /*preference*/, int attribute, const void* /*value*/,
                                          size_t size) {
  return attribute == 1 && size == sizeof(std::uint64_t) ? 0 : 3;
}
int hipblasLtMatmulAlgoGetHeuristic(Text* /*handle*/, const Text* operation, Text* /*a*/, Text* /*b*/,
                                    Text* /*c*/, Text* /*d*/, Text* /*preference*/, int wanted, char* results,
                                    int* found) {
  std::memset(results, chosen_algorithm, size_t{56} * wanted);
  *found = operation->starts_with(" 7 ") ? 0 : 1;
  return 0;
}
int hipblasLtMatmul(Text* /*handle*/, const Text* operation, const void* alpha, const void* a,
                    const Text* a_layout, const void* b, const Text* b_layout, const void* beta,
                    const void* /*c*/, const Text* c_layout, void* d, const Text* d_layout,
                    const char* algorithm, void* workspace, size_t workspace_bytes, void* stream) {
  if (*algorithm != chosen_algorithm || *c_layout != *d_layout) return 3;
  const bool is_integer = operation->starts_with(" 9 ");
  return answer(d, *operation + scalar(alpha, false, is_integer) + scalar(beta, false, is_integer) +
                       text_at(a) + *a_layout + text_at(b) + *b_layout + *d_layout + text_at(workspace) +
                       words(workspace_bytes) + text_at(stream));
}

int rocblas_create_handle(Text** handle) { return create(handle, ""); }
int rocblas_set_stream(Text* handle, void* stream) {
  *handle = text_at(stream);
  return 0;
}
int rocblas_gemm_ex(const Text* handle, int a_operation, int b_operation, int m, int n, int k,
                    const void* alpha, const void* a, int a_type, int a_stride, const void* b, int b_type,
                    int b_stride, const void* beta, const void* c, int c_type, int c_stride, void* d,
                    int d_type, int d_stride, int compute, int algorithm, std::int32_t solution,
                    std::uint32_t flags) {
  if (c != d || c_type != d_type || c_stride != d_stride || algorithm != 0 || solution != 0 || flags != 0)
    return 11;
  return answer(d, words(a_operation, b_operation, m, n, k, compute) + "," +
                       scalar(alpha, compute == 152, compute == 162) +
                       scalar(beta, compute == 152, compute == 162) + text_at(a) + words(a_type, a_stride) +
                       "," + text_at(b) + words(b_type, b_stride) + "," + words(d_type, d_stride) + "," +
                       *handle);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
