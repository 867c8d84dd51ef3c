/* The matrix-multiply part of a plugin: products by the vendor's own library, which is loaded on first use.
 *
 * Every product has the one layout that all the libraries take for all types. Each of `left`'s rows and each
 * of `right`'s columns is `depth` adjacent elements, and each of the result's columns is `rows` adjacent
 * ones:
 *
 *   result[column * rows + row] = sum over k of left[row * depth + k] * right[column * depth + k] */
#ifndef GPUVET_ABI_MATMUL_H
#define GPUVET_ABI_MATMUL_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The type of the inputs. Sums and results are float, except where another type is named. */
typedef enum GpuvetProductType {
  GPUVET_PRODUCT_FP64 = 0, /* double */
  GPUVET_PRODUCT_FP32 = 1,
  GPUVET_PRODUCT_TF32 = 2, /* stored as float, and multiplied with a fraction of 10 bits */
  GPUVET_PRODUCT_FP16 = 3,
  GPUVET_PRODUCT_BF16 = 4,
  GPUVET_PRODUCT_FP8 = 5,     /* the Open Compute Project's E4M3 */
  GPUVET_PRODUCT_INT8 = 6,    /* int32_t */
  GPUVET_PRODUCT_FP8_FNUZ = 7 /* E4M3 with an exponent bias of 8, which gfx942 has in place of the other */
} GpuvetProductType;

typedef struct GpuvetProductShape {
  GpuvetProductType type;
  uint32_t rows;
  uint32_t columns;
  uint32_t depth;
  size_t workspace_bytes;
} GpuvetProductShape;

/* All in device memory. */
typedef struct GpuvetOperands {
  const void* left;
  const void* right;
  void* result; /* overwritten, and never read */
  void* workspace;
} GpuvetOperands;

typedef struct GpuvetProduct GpuvetProduct;

struct GpuvetMatmul {
  /* Chooses how products of this shape will be done. The status is GPUVET_NOT_INSTALLED where there is no
   * library, and GPUVET_UNSUPPORTED where it has no such product for this device.
   * Facts: "method", the library's name in lower case, such as "cublaslt". */
  GpuvetStatus (*prepare_product)(GpuvetDevice* device, const GpuvetProductShape* shape,
                                  const GpuvetSink* facts, GpuvetProduct** product, GpuvetError* error);
  /* Queues one product on the stream. */
  GpuvetStatus (*multiply)(GpuvetDevice* device, GpuvetStream* stream, GpuvetProduct* product,
                           const GpuvetOperands* operands, GpuvetError* error);
  GpuvetStatus (*release_product)(GpuvetDevice* device, GpuvetProduct* product, GpuvetError* error);
};

#ifdef __cplusplus
}
#endif

#endif
