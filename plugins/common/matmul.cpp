#include "plugins/common/matmul.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>

namespace gpuvet::plugin {
namespace {

// cudaDataType and hipDataType, which agree from ROCm 6.
enum DataType : int { f32 = 0, f64 = 1, f16 = 2, i8 = 3, i32 = 10, bf16 = 14, e4m3 = 28, e4m3_fnuz = 1000 };

constexpr DataType input_types[] = {f64, f32, f32, f16, bf16, e4m3, i8, e4m3_fnuz};  // by GpuvetProductType
constexpr int max_workspace_attribute = 1;

using Handle = std::unique_ptr<void, int (*)(void*)>;

class LtProduct : public GpuvetProduct {
 public:
  LtProduct(Library library, const LtDialect& dialect, const GpuvetProductShape& shape)
      : library_(std::move(library)),
        dialect_(dialect),
        shape_(shape),
        sum_type_(shape.type == GPUVET_PRODUCT_FP64   ? f64
                  : shape.type == GPUVET_PRODUCT_INT8 ? i32
                                                      : f32),
        handle_(create("")),
        operation_(create("MatmulDesc", compute_type(), sum_type_)),
        left_(layout(input_types[shape.type], shape.depth, shape.rows)),
        right_(layout(input_types[shape.type], shape.depth, shape.columns)),
        result_(layout(sum_type_, shape.rows, shape.columns)) {
    set("MatmulDesc", operation_, dialect.transpose_left, std::int32_t{dialect.transposed});
    const Handle preference = create("MatmulPreference");
    set("MatmulPreference", preference, max_workspace_attribute, std::uint64_t{shape.workspace_bytes});
    int found = 0;
    prepare("MatmulAlgoGetHeuristic", handle_.get(), operation_.get(), left_.get(), right_.get(),
            result_.get(), result_.get(), preference.get(), 1, choice_.data(), &found);
    if (found == 0)
      throw Failure(GPUVET_UNSUPPORTED,
                    fmt::format("{} has no such product for this device", dialect.prefix));
    library_.bind(matmul_, std::string(dialect.prefix) + "Matmul");
  }

  std::string method() const override { return dialect_.method; }

  void multiply(void* stream, const GpuvetOperands& operands) override {
    const int status =
        matmul_(handle_.get(), operation_.get(), scalar_one(shape_.type), operands.left, left_.get(),
                operands.right, right_.get(), &scalar_zero, operands.result, result_.get(), operands.result,
                result_.get(), choice_.data(), operands.workspace, shape_.workspace_bytes, stream);
    if (status != 0) throw failure(GPUVET_OTHER_ERROR, "Matmul", status);
  }

 private:
  Failure failure(GpuvetStatus category, const std::string& call, int status) const {
    return {category, fmt::format("{}{} answered with status {}", dialect_.prefix, call, status), status};
  }

  // The libraries refuse a type that they or the device lack at any of these calls, and with several codes.
  template <class... Arguments>
  void prepare(const std::string& call, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.bind(function, dialect_.prefix + call);
    if (const int status = function(arguments...); status != 0)
      throw failure(GPUVET_UNSUPPORTED, call, status);
  }

  Handle create(const std::string& object, auto... arguments) const {
    int (*destroy)(void*) = nullptr;
    library_.bind(destroy, dialect_.prefix + object + "Destroy");
    void* created = nullptr;
    prepare(object + "Create", &created, arguments...);
    return {created, destroy};
  }

  void set(const std::string& object, const Handle& handle, int attribute, const auto& value) const {
    prepare(object + "SetAttribute", handle.get(), attribute, &value, sizeof value);
  }

  // Each column's elements are adjacent.
  Handle layout(DataType type, std::uint64_t rows, std::uint64_t columns) const {
    return create("MatrixLayout", type, rows, columns, static_cast<std::int64_t>(rows));
  }

  int compute_type() const {
    if (shape_.type == GPUVET_PRODUCT_TF32) return dialect_.compute_tf32;
    return sum_type_ == f64   ? dialect_.compute_fp64
           : sum_type_ == i32 ? dialect_.compute_int32
                              : dialect_.compute_fp32;
  }

  Library library_;
  const LtDialect& dialect_;
  GpuvetProductShape shape_;
  DataType sum_type_;
  Handle handle_;
  Handle operation_;
  Handle left_;
  Handle right_;
  Handle result_;
  // A heuristic's result, which starts with the algorithm: 96 bytes from NVIDIA and 56 from AMD.
  std::array<std::uint64_t, 32> choice_{};
  int (*matmul_)(void*, void*, const void*, const void*, void*, const void*, void*, const void*, const void*,
                 void*, void*, void*, const void*, void*, size_t, void*) = nullptr;
};

}  // namespace

Product prepare_lt_product(const Library& library, const LtDialect& dialect,
                           const GpuvetProductShape& shape) {
  return std::make_unique<LtProduct>(library, dialect, shape);
}

const void* scalar_one(GpuvetProductType type) {
  static constexpr double as_double = 1;
  static constexpr float as_float = 1;
  static constexpr std::int32_t as_integer = 1;
  if (type == GPUVET_PRODUCT_FP64) return &as_double;
  if (type == GPUVET_PRODUCT_INT8) return &as_integer;
  return &as_float;
}

}  // namespace gpuvet::plugin
