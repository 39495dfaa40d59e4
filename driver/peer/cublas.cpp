// cuBLAS is column-major, so it is asked for the transposed product.
#include "cublas.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>

#include "driver/harness/text.hpp"
#include "handles.hpp"

#define CUBLAS(name) (load<decltype(cublas##name)>("cublas" #name))

namespace pleat::driver {
namespace {

using std::int64_t;

constexpr std::size_t workspace_bytes = std::size_t{32} << 20;  // As NVIDIA advises for Hopper.

template <class Function>
Function* load(const char* name) {
  static const std::string file = text("libcublas.so.{}", CUBLAS_VER_MAJOR);
  static void* const library = dlopen(file.c_str(), RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw Error(Error::Kind::no_device, text("{} could not be loaded. Add its folder to LD_LIBRARY_PATH.", file));
  }
  return reinterpret_cast<Function*>(function);
}

void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(Error::Kind::device_fault, text("cuBLAS could not {}: {}.", action, CUBLAS(GetStatusString)(status)));
}

cublasHandle_t handle_for(const Operands& operands, void* stream) {
  auto& handle = handle_of_current_gpu<cublasHandle_t>();
  if (handle == nullptr) check(CUBLAS(Create_v2)(&handle), "start");
  check(CUBLAS(SetStream_v2)(handle, static_cast<cudaStream_t>(stream)), "take a stream");
  check(CUBLAS(SetWorkspace_v2)(handle, operands.workspace, operands.workspace_bytes), "take a workspace");
  return handle;
}

struct Stored {
  cublasOperation_t operation;
  int64_t leading;
  int64_t apart;
};

Stored stored(const MatrixLayout& layout, int64_t rows, int64_t columns) {
  if (layout.transposed) std::swap(rows, columns);
  const int64_t leading = std::max({layout.leading, columns, int64_t{1}});
  return {layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, leading,
          layout.batch_stride >= 0 ? layout.batch_stride : rows * leading};
}

template <class T, class Gemv>
Candidate batched_gemv(const MatrixVectorProduct& product, Gemv* gemv) {
  const auto run = [product, gemv](const Operands& operands, void* stream) {
    const auto& [m, k, type, a, x, y, alpha, beta] = product;
    check(gemv(handle_for(operands, stream), a.transposed ? CUBLAS_OP_N : CUBLAS_OP_T, a.transposed ? m : k,
               a.transposed ? k : m, &alpha, static_cast<const T*>(operands.input), stored(a, m, k).leading, 0,
               static_cast<const T*>(operands.filter), x.increment, 0, &beta, static_cast<T*>(operands.result),
               y.increment, 0, 1),
          "multiply");
  };
  return {run, workspace_bytes};
}

}  // namespace

std::string cublas_version() {
  const auto number = [](libraryPropertyType part) {
    int value = 0;
    check(CUBLAS(GetProperty)(part, &value), "tell its version");
    return value;
  };
  return text("cuBLAS {}.{}.{}", number(MAJOR_VERSION), number(MINOR_VERSION), number(PATCH_LEVEL));
}

std::vector<Candidate> cublas_calls(const MatrixProduct& product) {
  const auto run = [product](const Operands& operands, void* stream) {
    if (detail::is_fp8(product.type))
      refuse("cuBLAS multiplies fp8 only through cuBLASLt, which the driver does not call.");
    const Stored a = stored(product.a, product.m, product.k);
    const Stored b = stored(product.b, product.k, product.n);
    const Stored c = stored(product.c, product.m, product.n);
    const cudaDataType type = product.type == DataType::fp16   ? CUDA_R_16F
                              : product.type == DataType::bf16 ? CUDA_R_16BF
                                                               : CUDA_R_32F;
    const auto compute = product.math == Math::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    cublasHandle_t handle = handle_for(operands, stream);
    check(product.batch == 1
              ? CUBLAS(GemmEx_64)(handle, b.operation, a.operation, product.n, product.m, product.k, &product.alpha,
                                  operands.filter, type, b.leading, operands.input, type, a.leading, &product.beta,
                                  operands.result, type, c.leading, compute, CUBLAS_GEMM_DEFAULT)
              : CUBLAS(GemmStridedBatchedEx_64)(
                    handle, b.operation, a.operation, product.n, product.m, product.k, &product.alpha, operands.filter,
                    type, b.leading, b.apart, operands.input, type, a.leading, a.apart, &product.beta, operands.result,
                    type, c.leading, c.apart, product.batch, compute, CUBLAS_GEMM_DEFAULT),
          "multiply");
  };
  return {{run, workspace_bytes}};
}

std::vector<Candidate> cublas_calls(const MatrixVectorProduct& product) {
  const auto& [m, k, type, a, x, y, alpha, beta] = product;
  // As a GEMM with one column, which is how PyTorch asks for 16-bit types, and with one row.
  std::vector<Candidate> calls = cublas_calls(MatrixProduct{.m = m,
                                                            .k = k,
                                                            .type = type,
                                                            .a = a,
                                                            .b = {.leading = x.increment},
                                                            .c = {.leading = y.increment},
                                                            .alpha = alpha,
                                                            .beta = beta});
  if (y.increment == 1) {
    const Candidate row = cublas_calls(MatrixProduct{.n = m,
                                                     .k = k,
                                                     .type = type,
                                                     .a = {.transposed = x.increment != 1, .leading = x.increment},
                                                     .b = {.transposed = !a.transposed, .leading = a.leading},
                                                     .alpha = alpha,
                                                     .beta = beta})
                              .front();
    const auto run = [row](Operands operands, void* stream) {
      std::swap(operands.input, operands.filter);
      row.run(operands, stream);
    };
    calls.push_back({run, workspace_bytes});
  }
  if (type == DataType::fp16) calls.push_back(batched_gemv<__half>(product, CUBLAS(HSHgemvStridedBatched_64)));
  if (type == DataType::bf16) calls.push_back(batched_gemv<__nv_bfloat16>(product, CUBLAS(TSTgemvStridedBatched_64)));
  if (type != DataType::fp32) return calls;
  const auto sgemv = [product](const Operands& operands, void* stream) {
    const bool transposed = product.a.transposed;
    check(CUBLAS(Sgemv_v2_64)(
              handle_for(operands, stream), transposed ? CUBLAS_OP_N : CUBLAS_OP_T, transposed ? product.m : product.k,
              transposed ? product.k : product.m, &product.alpha, static_cast<const float*>(operands.input),
              stored(product.a, product.m, product.k).leading, static_cast<const float*>(operands.filter),
              product.x.increment, &product.beta, static_cast<float*>(operands.result), product.y.increment),
          "multiply");
  };
  calls.push_back({sgemv, workspace_bytes});
  return calls;
}

}  // namespace pleat::driver
