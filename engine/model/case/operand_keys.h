#pragma once

#include <array>

#include "engine/model/case/case.h"

namespace blascope {

/// The keys of an operand that hold one integer expression, or a list of them.
inline constexpr std::array<std::pair<std::string_view, std::string Operand::*>, 7> integerKeys{
    {{"ld", &Operand::ld},
     {"inc", &Operand::inc},
     {"batch_stride", &Operand::batchStride},
     {"offset", &Operand::offset},
     {"alloc_bytes", &Operand::allocBytes},
     {"upload_bytes", &Operand::uploadBytes},
     {"download_bytes", &Operand::downloadBytes}}};
inline constexpr std::array<std::pair<std::string_view, std::vector<std::string> Operand::*>, 2> listKeys{
    {{"strides", &Operand::strides}, {"band", &Operand::band}}};

/// The keywords for the flags of an [operation], by value.
inline std::vector<std::string_view> getFlagKeywords(Param flag) {
  switch (getParamKind(flag)) {
    case ParamKind::operation: return {"N", "T", "H"};
    case ParamKind::triangle: return {"lower", "upper"};
    case ParamKind::side: return {"left", "right"};
    case ParamKind::diagonal: return {"non-unit", "unit"};
    case ParamKind::epilogue: return {"none", "bias", "relu", "relu-bias", "gelu", "gelu-bias"};
    default: return {};
  }
}

}  // namespace blascope
