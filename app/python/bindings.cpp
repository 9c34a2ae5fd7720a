// The extension module blascope._engine. app/python/blascope wraps it, and _engine.pyi gives its types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "engine/analysis/diff/tensor_slice.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/safetensors.h"
#include "engine/core/matrix_io/tensor_file.h"
#include "engine/output/report/diff_report.h"

namespace nb = nanobind;

namespace blascope {
namespace {

using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;
/// A name, an array, and the dtype of its bits if DLPack does not give it.
using NamedArray = std::tuple<std::string, HostArray, std::string>;
/// A file's path, or arrays.
using TensorSource = std::variant<std::string, std::vector<NamedArray>>;

std::string getDtypeName(nb::dlpack::dtype dtype) {
  using enum nb::dlpack::dtype_code;
  switch (dtype.lanes == 1 ? static_cast<nb::dlpack::dtype_code>(dtype.code) : Float4_E2M1FN) {
    case Bool: return "bool";
    case Int: return fmt::format("int{}", dtype.bits);
    case UInt: return fmt::format("uint{}", dtype.bits);
    case Float: return fmt::format("float{}", dtype.bits);
    case Bfloat: return fmt::format("bfloat{}", dtype.bits);
    case Complex: return fmt::format("complex{}", dtype.bits);
    case Float8_E4M3FN: return "float8_e4m3fn";
    case Float8_E4M3FNUZ: return "float8_e4m3fnuz";
    case Float8_E5M2: return "float8_e5m2";
    case Float8_E5M2FNUZ: return "float8_e5m2fnuz";
    case Float8_E8M0FNU: return "float8_e8m0fnu";
    default: return fmt::format("with DLPack code {}, {} bits and {} lanes", dtype.code, dtype.bits, dtype.lanes);
  }
}

TensorEntry makeEntry(const NamedArray& namedArray) {
  const auto& [name, array, declaredDtype] = namedArray;
  const std::string dtype = declaredDtype.empty() ? getDtypeName(array.dtype()) : declaredDtype;
  const std::optional<TensorType> type = findTensorTypeByDtype(dtype);
  if (!type || getElementSize(*type) * 8 != array.dtype().bits)
    throw InputError("the dtype {} is not supported", dtype);
  Extents shape, strides;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape.push_back(static_cast<Index>(array.shape(axis)));
    strides.push_back(array.stride(axis));
  }
  return {name, [tensor = Tensor(*type, shape, strides, static_cast<const std::byte*>(array.data()))] {
            return NamedTensor{tensor};
          }};
}

std::vector<TensorEntry> listEntries(const TensorSource& source) {
  if (const auto* path = std::get_if<std::string>(&source)) return findFileTensors(*path);
  std::vector<TensorEntry> entries;
  for (const NamedArray& array : std::get<std::vector<NamedArray>>(source)) entries.push_back(makeEntry(array));
  return entries;
}

struct BoundDiff {
  BoundDiff(TensorSource actualSource, TensorSource expectedSource, const std::string& name, std::optional<double> rtol,
            std::optional<double> atol)
      : actual(std::move(actualSource)), expected(std::move(expectedSource)) {
    std::optional<FixedTolerance> tolerance;
    if (rtol || atol) tolerance = {rtol.value_or(0), atol.value_or(0)};
    const nb::gil_scoped_release release;
    diff = diffTensorSets(listEntries(actual), listEntries(expected), name, tolerance);
  }

  TensorSource actual, expected;  ///< They own the memory that `diff` refers to.
  TensorSetDiff diff;
};

/// Names from files need not be valid UTF-8.
nb::str decodeText(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

auto sampleWorstSlice(const BoundDiff& bound, Index maxExtent) {
  const TensorDiff& diff = bound.diff.reported;
  const nb::gil_scoped_release release;
  const TensorSlice slice = getWorstSlice(diff);
  const SliceThumbnail image = diff.scan ? computeThumbnail(*diff.scan, slice, maxExtent) : SliceThumbnail();
  return std::tuple(slice.formatSubscript(), image.columnCount, image.expected, image.actual, image.errorRatios);
}

}  // namespace
}  // namespace blascope

// NOLINTNEXTLINE(misc-*, performance-*, readability-*)
NB_MODULE(_engine, module) {
  using namespace blascope;
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const InputError& error) {
      PyErr_SetObject(PyExc_ValueError, decodeText(error.what()).ptr());
    }
  });
  module.attr("version") = getVersion();
  nb::class_<BoundDiff>(module, "Diff")
      .def(nb::init<TensorSource, TensorSource, const std::string&, std::optional<double>, std::optional<double>>(),
           nb::arg("actual"), nb::arg("expected"), nb::arg("name"), nb::arg("rtol").none(), nb::arg("atol").none())
      .def_prop_ro("verdict", [](const BoundDiff& bound) { return getName(bound.diff.verdict); })
      .def("format_text", [](const BoundDiff& bound) { return decodeText(formatDiffAsText(bound.diff)); })
      .def("format_json", [](const BoundDiff& bound) { return formatDiffAsJson(bound.diff); })
      .def("format_markdown", [](const BoundDiff& bound) { return decodeText(formatDiffAsMarkdown(bound.diff)); })
      .def("sample_worst_slice", sampleWorstSlice, nb::arg("max_extent"));
  module.def(
      "serialize_tensors",
      [](const std::vector<NamedArray>& arrays) {
        const std::string bytes = serializeSafetensors(listEntries(arrays));
        return nb::bytes(bytes.data(), bytes.size());
      },
      nb::arg("arrays"));
}
