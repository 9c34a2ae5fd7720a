#pragma once

#include <string_view>

// Every routine that Blascope supports. The catalogue and the worker's dispatch are both generated from this list, and
// the worker checks each signature against cublas_api.h at compile time.

// clang-format off
namespace blascope::signature {
using ParamList = const std::string_view;
inline constexpr ParamList
  scal = "n alpha x incx",
  axpy = "n alpha x incx y incy",
  copy = "n x incx y incy", swap = copy,
  rot = "n x incx y incy c s",
  dot = "n x incx y incy result", dotc = dot,
  asum = "n x incx result", nrm2 = asum, iamax = asum, iamin = asum,
  gemv = "trans m n alpha A lda x incx beta y incy",
  gbmv = "trans m n kl ku alpha A lda x incx beta y incy",
  symv = "uplo n alpha A lda x incx beta y incy", hemv = symv,
  sbmv = "uplo n k alpha A lda x incx beta y incy", hbmv = sbmv,
  spmv = "uplo n alpha A x incx beta y incy", hpmv = spmv,
  trmv = "uplo trans diag n A lda x incx", trsv = trmv,
  tbmv = "uplo trans diag n k A lda x incx", tbsv = tbmv,
  tpmv = "uplo trans diag n A x incx", tpsv = tpmv,
  ger = "m n alpha x incx y incy A lda", gerc = ger,
  syr = "uplo n alpha x incx A lda", her = syr,
  spr = "uplo n alpha x incx A", hpr = spr,
  syr2 = "uplo n alpha x incx y incy A lda", her2 = syr2,
  spr2 = "uplo n alpha x incx y incy A", hpr2 = spr2,
  gemvBatched = "trans m n alpha A lda x incx beta y incy batchCount",
  gemvStridedBatched = "trans m n alpha A lda strideA x incx stridex beta y incy stridey batchCount",
  gemm = "transa transb m n k alpha A lda B ldb beta C ldc", gemm3m = gemm,
  symm = "side uplo m n alpha A lda B ldb beta C ldc", hemm = symm,
  syrk = "uplo trans n k alpha A lda beta C ldc", herk = syrk,
  syr2k = "uplo trans n k alpha A lda B ldb beta C ldc", her2k = syr2k, syrkx = syr2k, herkx = syr2k,
  trmm = "side uplo trans diag m n alpha A lda B ldb C ldc",
  trsm = "side uplo trans diag m n alpha A lda B ldb",
  geam = "transa transb m n alpha A lda beta B ldb C ldc",
  dgmm = "side m n A lda x incx C ldc",
  gemmBatched = "transa transb m n k alpha A lda B ldb beta C ldc batchCount",
  gemmStridedBatched = "transa transb m n k alpha A lda strideA B ldb strideB beta C ldc strideC batchCount",
  trsmBatched = "side uplo trans diag m n alpha A lda B ldb batchCount",
  sgemmEx = "transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc",
  gemmEx = "transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc computeType algo",
  gemmBatchedEx = "transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc batchCount computeType algo",
  gemmStridedBatchedEx = "transa transb m n k alpha A Atype lda strideA B Btype ldb strideB beta C Ctype ldc strideC "
                         "batchCount computeType algo",
  realScal = scal, realRot = rot,
  scalEx = "n alpha alphaType x xType incx executionType",
  axpyEx = "n alpha alphaType x xType incx y yType incy executionType",
  copyEx = "n x xType incx y yType incy", swapEx = copyEx,
  rotEx = "n x xType incx y yType incy c s csType executionType",
  dotEx = "n x xType incx y yType incy result resultType executionType", dotcEx = dotEx,
  asumEx = "n x xType incx result resultType executionType", nrm2Ex = asumEx,
  iamaxEx = "n x xType incx result", iaminEx = iamaxEx,
  gemvMixedBatched = gemvBatched, gemvMixedStridedBatched = gemvStridedBatched,
  gemvFloatBatched = gemvBatched, gemvFloatStridedBatched = gemvStridedBatched,
  tpttr = "uplo n AP A lda", trttp = "uplo n A lda AP",
  cgemmEx = sgemmEx, gemm3mEx = sgemmEx, gemm3mBatched = gemmBatched, gemm3mStridedBatched = gemmStridedBatched,
  syrkEx = "uplo trans n k alpha A Atype lda beta C Ctype ldc", syrk3mEx = syrkEx, herkEx = syrkEx, herk3mEx = syrkEx,
  rotg = "a b cosine sine",
  rotgEx = "a b abType cosine sine csType executionType",
  rotm = "n x incx y incy param",
  rotmEx = "n x xType incx y yType incy param paramType executionType",
  rotmg = "d1 d2 x1 y1 param",
  rotmgEx = "d1 d1Type d2 d2Type x1 x1Type y1 y1Type param paramType executionType",
  getrfBatched = "n A lda P info batchCount",
  getrsBatched = "trans n nrhs A lda P B ldb info batchCount",
  getriBatched = "n A lda P C ldc info batchCount",
  matinvBatched = "n A lda Ainv lda_inv info batchCount",
  geqrfBatched = "m n A lda tau info batchCount",
  gelsBatched = "trans m n nrhs A lda C ldc info devInfo batchCount";
}  // namespace blascope::signature

// X(name after "cublas", family, element type)
#define BLASCOPE_REAL(X, f) X(S##f, f, f32) X(D##f, f, f64)
#define BLASCOPE_COMPLEX(X, f) X(C##f, f, cf32) X(Z##f, f, cf64)
#define BLASCOPE_ALL(X, f) BLASCOPE_REAL(X, f) BLASCOPE_COMPLEX(X, f)
#define BLASCOPE_ROUTINES(X) BLASCOPE_ROUTINES_WITH_64(X) BLASCOPE_ROUTINES_WITHOUT_64(X)
#define BLASCOPE_ROUTINES_WITH_64(X) \
  BLASCOPE_ALL(X, scal) X(Csscal, realScal, cf32) X(Zdscal, realScal, cf64) \
  BLASCOPE_ALL(X, axpy) BLASCOPE_ALL(X, copy) BLASCOPE_ALL(X, swap) \
  BLASCOPE_ALL(X, rot) X(Csrot, realRot, cf32) X(Zdrot, realRot, cf64) \
  BLASCOPE_REAL(X, dot) X(Cdotu, dot, cf32) X(Zdotu, dot, cf64) BLASCOPE_COMPLEX(X, dotc) \
  BLASCOPE_REAL(X, asum) X(Scasum, asum, cf32) X(Dzasum, asum, cf64) \
  BLASCOPE_REAL(X, nrm2) X(Scnrm2, nrm2, cf32) X(Dznrm2, nrm2, cf64) \
  X(Isamax, iamax, f32) X(Idamax, iamax, f64) X(Icamax, iamax, cf32) X(Izamax, iamax, cf64) \
  X(Isamin, iamin, f32) X(Idamin, iamin, f64) X(Icamin, iamin, cf32) X(Izamin, iamin, cf64) \
  BLASCOPE_ALL(X, gemv) BLASCOPE_ALL(X, gbmv) \
  BLASCOPE_ALL(X, symv) BLASCOPE_REAL(X, sbmv) BLASCOPE_REAL(X, spmv) \
  BLASCOPE_COMPLEX(X, hemv) BLASCOPE_COMPLEX(X, hbmv) BLASCOPE_COMPLEX(X, hpmv) \
  BLASCOPE_ALL(X, trmv) BLASCOPE_ALL(X, tbmv) BLASCOPE_ALL(X, tpmv) \
  BLASCOPE_ALL(X, trsv) BLASCOPE_ALL(X, tbsv) BLASCOPE_ALL(X, tpsv) \
  BLASCOPE_REAL(X, ger) X(Cgeru, ger, cf32) X(Zgeru, ger, cf64) BLASCOPE_COMPLEX(X, gerc) \
  BLASCOPE_ALL(X, syr) BLASCOPE_REAL(X, spr) BLASCOPE_ALL(X, syr2) BLASCOPE_REAL(X, spr2) \
  BLASCOPE_COMPLEX(X, her) BLASCOPE_COMPLEX(X, hpr) BLASCOPE_COMPLEX(X, her2) BLASCOPE_COMPLEX(X, hpr2) \
  BLASCOPE_ALL(X, gemvStridedBatched) BLASCOPE_ALL(X, gemvBatched) \
  BLASCOPE_ALL(X, geam) BLASCOPE_ALL(X, dgmm) \
  BLASCOPE_ALL(X, gemm) X(Hgemm, gemm, f16) BLASCOPE_COMPLEX(X, gemm3m) \
  BLASCOPE_ALL(X, symm) BLASCOPE_COMPLEX(X, hemm) \
  BLASCOPE_ALL(X, syrk) BLASCOPE_ALL(X, syr2k) BLASCOPE_ALL(X, syrkx) \
  BLASCOPE_COMPLEX(X, herk) BLASCOPE_COMPLEX(X, her2k) BLASCOPE_COMPLEX(X, herkx) \
  BLASCOPE_ALL(X, trmm) BLASCOPE_ALL(X, trsm) \
  BLASCOPE_ALL(X, gemmStridedBatched) X(HgemmStridedBatched, gemmStridedBatched, f16) \
  BLASCOPE_ALL(X, gemmBatched) X(HgemmBatched, gemmBatched, f16) BLASCOPE_ALL(X, trsmBatched) \
  X(GemmEx, gemmEx, f32) X(SgemmEx, sgemmEx, f32) \
  X(GemmStridedBatchedEx, gemmStridedBatchedEx, f32) X(GemmBatchedEx, gemmBatchedEx, f32) \
  X(ScalEx, scalEx, f32) X(AxpyEx, axpyEx, f32) X(CopyEx, copyEx, f32) X(SwapEx, swapEx, f32) X(RotEx, rotEx, f32) \
  X(DotEx, dotEx, f32) X(DotcEx, dotcEx, f32) X(AsumEx, asumEx, f32) X(Nrm2Ex, nrm2Ex, f32) \
  X(IamaxEx, iamaxEx, f32) X(IaminEx, iaminEx, f32) \
  X(HSHgemvBatched, gemvMixedBatched, f16) X(HSHgemvStridedBatched, gemvMixedStridedBatched, f16) \
  X(TSTgemvBatched, gemvMixedBatched, bf16) X(TSTgemvStridedBatched, gemvMixedStridedBatched, bf16) \
  X(HSSgemvBatched, gemvFloatBatched, f16) X(HSSgemvStridedBatched, gemvFloatStridedBatched, f16) \
  X(TSSgemvBatched, gemvFloatBatched, bf16) X(TSSgemvStridedBatched, gemvFloatStridedBatched, bf16) \
  X(CgemmEx, cgemmEx, cf32) X(Cgemm3mEx, gemm3mEx, cf32) \
  X(Cgemm3mBatched, gemm3mBatched, cf32) X(Cgemm3mStridedBatched, gemm3mStridedBatched, cf32) \
  X(CsyrkEx, syrkEx, cf32) X(Csyrk3mEx, syrk3mEx, cf32) X(CherkEx, herkEx, cf32) X(Cherk3mEx, herk3mEx, cf32) \
  BLASCOPE_REAL(X, rotm) X(RotmEx, rotmEx, f32)
// These have no `_64` form.
#define BLASCOPE_ROUTINES_WITHOUT_64(X) \
  BLASCOPE_ALL(X, tpttr) BLASCOPE_ALL(X, trttp) \
  BLASCOPE_ALL(X, rotg) X(RotgEx, rotgEx, f32) BLASCOPE_REAL(X, rotmg) X(RotmgEx, rotmgEx, f32) \
  BLASCOPE_ALL(X, getrfBatched) BLASCOPE_ALL(X, getrsBatched) BLASCOPE_ALL(X, getriBatched) \
  BLASCOPE_ALL(X, matinvBatched) BLASCOPE_ALL(X, geqrfBatched) BLASCOPE_ALL(X, gelsBatched)
// clang-format on
