#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/blas/parameter.h"

namespace blascope {

class SemanticsBuilder;

enum class Batching { none, strided, pointers };

/// The properties of a family that its signature does not show. Code tests these, never a family's name.
struct FamilyTraits {
  int outputCount = 1;           ///< How many arrays it writes: the last ones in its signature.
  bool isScaling = false;        ///< It only scales the elements of one array.
  bool isMatrixSum = false;      ///< It adds two matrices of the output's size, so its beta does not scale the output.
  bool isInPlaceInBlas = false;  ///< BLAS and the legacy interface have no C or ldc, and overwrite B.
  bool hasOptionalArrays = false;  ///< Its semantics depend on which pointers are null.
  bool has64BitVariant = true;     ///< cuBLAS has its `_64` form.
  /// It belongs to cublasLt: its params are not a C signature, but hold its descriptors' attributes too.
  bool usesDescriptors = false;
  bool isLuSolve = false;         ///< It solves from LU factors.
  bool uses3mMethod = false;      ///< It makes a complex product from three real ones.
  bool checksTypeValues = false;  ///< A value that is no cudaDataType is INVALID_VALUE, and not NOT_SUPPORTED.
  /// Each legal combination of its cudaDataType arguments, in the order of the signature: "f16 f32, f64 f64". Empty if
  /// it has none, or if legality.cpp has rules for them.
  std::string_view types;
};

/// Values that cuBLAS accepts for all of a routine's cudaDataType arguments.
struct TypeCombination {
  ElementType dataType;  ///< The type of the first argument that is not alpha's.
  std::vector<std::pair<Param, ElementType>> arguments;
};

/// One operation of cuBLAS, over all its types.
struct Family : FamilyTraits {
  std::string_view name;     ///< "gemm", "gemmStridedBatched"
  std::string_view summary;  ///< "General matrix product"
  int level;                 ///< 1, 2 or 3, as BLAS groups its routines.
  Batching batching;
  std::vector<Param> params;  ///< In the order of the C signature, without the handle.
  void (*describe)(SemanticsBuilder&);
  std::vector<TypeCombination> typeCombinations;  ///< Parsed from `types`.

  /// The zero-based index in `params`, or -1.
  int getParamIndex(Param param) const;
  bool hasParam(Param param) const { return getParamIndex(param) >= 0; }
  /// True for GemmEx and its like, whose arrays' types are not listed in `typeCombinations`.
  bool hasUnlistedTypes() const { return hasParam(Param::Atype) && typeCombinations.empty(); }
};

struct Routine {
  std::string_view name;  ///< "cublasSgemm"
  const Family* family;
  ElementType type;  ///< The element type of its arrays, unless arguments specify the types.
  int id;            ///< The index in getRoutines().
};

std::span<const Family> getFamilies();
std::span<const Routine> getRoutines();
/// All but cublasLt's, which come last.
std::span<const Routine> getClassicRoutines();
const Family* findFamilyByName(std::string_view name);

struct RoutineVariant {
  const Routine* routine;
  bool uses64BitIndices;  ///< The `_64` form, whose integers have 64 bits.
};
/// Also accepts the `_v2` and `_64` suffixes.
std::optional<RoutineVariant> findRoutineByName(std::string_view name);

}  // namespace blascope
