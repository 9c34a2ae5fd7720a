#include "tests/engine/frontend/import/generated_program.h"

#include <fmt/format.h>

#include <algorithm>

namespace blascope {
namespace {

constexpr int alphaValue = 2, betaValue = 3;

int drawInteger(std::mt19937& rng, int count) { return static_cast<int>(rng() % count); }
bool drawBoolean(std::mt19937& rng) { return drawInteger(rng, 2) == 1; }
const char* formatOperation(bool isTransposed) { return isTransposed ? "CUBLAS_OP_T" : "CUBLAS_OP_N"; }
const char* formatTranspose(bool isTransposed) { return isTransposed ? "^T" : ""; }

}  // namespace

GeneratedProgram::GeneratedProgram(std::mt19937& rng)
    : isRowMajor_(drawBoolean(rng)),
      padding_(drawInteger(rng, 3) == 0 ? 1 + drawInteger(rng, 3) : 0),
      hostStyle_(static_cast<HostStyle>(drawInteger(rng, 3))) {
  const int squareSize = drawInteger(rng, 4) == 0 ? 3 + drawInteger(rng, 4) : 0;
  const auto drawSize = [&] { return squareSize > 0 ? squareSize : 2 + drawInteger(rng, 7); };
  m_ = defineSize("M", drawSize());
  n_ = defineSize("N", drawSize());
  k_ = defineSize("K", drawSize());
  answers_[{Question::Kind::order, ""}] = isRowMajor_ ? "row" : "col";
  switch (drawInteger(rng, 8)) {
    case 0: buildGeam(rng); break;
    case 1: buildSyrk(rng); break;
    case 2: buildAxpy(rng); break;
    case 3:
    case 4: buildGemv(rng); break;
    default: buildGemm(rng, drawInteger(rng, 3) == 0);
  }
}

GeneratedProgram::Value GeneratedProgram::defineSize(const std::string& name, int value) {
  return sizes_.emplace_back(name, value);
}

GeneratedProgram::Array GeneratedProgram::addMatrix(const std::string& name, Value rows, Value cols,
                                                    bool isTransposed) {
  if (isTransposed) std::swap(rows, cols);
  const Value& length = isRowMajor_ ? cols : rows;
  const Value& lineCount = isRowMajor_ ? rows : cols;
  const Value ld = padding_ > 0 ? defineSize("ld" + name, length.value + padding_) : length;
  answers_[{Question::Kind::shape, "d" + name}] =
      fmt::format("{}{},{}", batchCount_.value > 0 ? "batch," : "", rows.text, cols.text);
  return arrays_.emplace_back(name, rows, cols, ld,
                              Value{ld.text + " * " + lineCount.text, ld.value * lineCount.value});
}

GeneratedProgram::Array GeneratedProgram::addVector(const std::string& name, const Value& length, int increment) {
  answers_[{Question::Kind::shape, "d" + name}] = length.text;
  const Value stride{std::to_string(increment), increment};
  if (increment != 1) answers_[{Question::Kind::layout, "d" + name + ".inc"}] = stride.text;
  const Value count{increment == 1 ? length.text : stride.text + " * " + length.text, increment * length.value};
  return arrays_.emplace_back(name, length, Value{"1", 1}, stride, count, true);
}

void GeneratedProgram::buildGemm(std::mt19937& rng, bool isBatched) {
  if (isBatched) batchCount_ = defineSize("batch", 2 + drawInteger(rng, 2));
  routine_ = isBatched ? "SgemmStridedBatched" : "Sgemm";
  bool transposesA = drawBoolean(rng), transposesB = drawBoolean(rng);
  Array a = addMatrix("A", m_, k_, transposesA), b = addMatrix("B", k_, n_, transposesB);
  const Array c = addMatrix("C", m_, n_);
  answers_[{Question::Kind::mean, ""}] =
      fmt::format("dC = 2*dA{}*dB{} + 3*dC", formatTranspose(transposesA), formatTranspose(transposesB));
  if (isRowMajor_) std::swap(a, b), std::swap(transposesA, transposesB);
  arguments_ = {{"transa", {formatOperation(transposesA), transposesA}},
                {"transb", {formatOperation(transposesB), transposesB}},
                {"m", isRowMajor_ ? n_ : m_},
                {"n", isRowMajor_ ? m_ : n_},
                {"k", k_},
                {"alpha", {"&alpha"}}};
  for (const auto& [parameter, array] : {std::pair<std::string, Array>("a", a), {"b", b}, {"c", c}}) {
    if (parameter == "c") arguments_.push_back({"beta", {"&beta"}});
    arguments_.push_back({parameter, {"d" + array.name}});
    arguments_.emplace_back("ld" + parameter, array.ld);
    if (isBatched) arguments_.emplace_back("stride" + parameter, array.batchStride);
  }
  if (isBatched) arguments_.emplace_back("batchCount", batchCount_);
}

void GeneratedProgram::buildGemv(std::mt19937& rng) {
  routine_ = "Sgemv";
  const bool isTransposed = drawBoolean(rng);
  const Array a = addMatrix("A", m_, n_, isTransposed);
  const Array x = addVector("x", n_, padding_ > 1 ? 2 : 1), y = addVector("y", m_, 1);
  answers_[{Question::Kind::mean, ""}] = fmt::format("dy = 2*dA{}*dx + 3*dy", formatTranspose(isTransposed));
  const bool flag = isTransposed != isRowMajor_;
  arguments_ = {{"transa", {formatOperation(flag), flag}},
                {"m", flag ? n_ : m_},
                {"n", flag ? m_ : n_},
                {"alpha", {"&alpha"}},
                {"a", {"dA"}},
                {"lda", a.ld},
                {"b", {"dx"}},
                {"incx", x.ld},
                {"beta", {"&beta"}},
                {"c", {"dy"}},
                {"incy", y.ld}};
}

void GeneratedProgram::buildGeam(std::mt19937& rng) {
  routine_ = "Sgeam";
  const bool transposesA = drawBoolean(rng), transposesB = drawBoolean(rng);
  const Array a = addMatrix("A", m_, n_, transposesA), b = addMatrix("B", m_, n_, transposesB);
  const Array c = addMatrix("C", m_, n_);
  answers_[{Question::Kind::mean, ""}] =
      fmt::format("dC = 2*dA{} + 3*dB{}", formatTranspose(transposesA), formatTranspose(transposesB));
  arguments_ = {{"transa", {formatOperation(transposesA), transposesA}},
                {"transb", {formatOperation(transposesB), transposesB}},
                {"m", isRowMajor_ ? n_ : m_},
                {"n", isRowMajor_ ? m_ : n_},
                {"alpha", {"&alpha"}},
                {"a", {"dA"}},
                {"lda", a.ld},
                {"beta", {"&beta"}},
                {"b", {"dB"}},
                {"ldb", b.ld},
                {"c", {"dC"}},
                {"ldc", c.ld}};
}

void GeneratedProgram::buildSyrk(std::mt19937& rng) {
  routine_ = "Ssyrk";
  const bool isTransposed = drawBoolean(rng), isUpper = drawBoolean(rng);
  const Array a = addMatrix("A", n_, k_, isTransposed), c = addMatrix("C", n_, n_);
  answers_[{Question::Kind::mean, ""}] = isTransposed ? "dC = 2*dA^T*dA + 3*dC" : "dC = 2*dA*dA^T + 3*dC";
  answers_[{Question::Kind::layout, "dC.stored"}] = isUpper ? "upper" : "lower";
  const bool flag = isTransposed != isRowMajor_, passesUpper = isUpper != isRowMajor_;
  arguments_ = {{"uplo", {passesUpper ? "CUBLAS_FILL_MODE_UPPER" : "CUBLAS_FILL_MODE_LOWER", passesUpper}},
                {"transa", {formatOperation(flag), flag}},
                {"n", n_},
                {"k", k_},
                {"alpha", {"&alpha"}},
                {"a", {"dA"}},
                {"lda", a.ld},
                {"beta", {"&beta"}},
                {"c", {"dC"}},
                {"ldc", c.ld}};
}

void GeneratedProgram::buildAxpy(std::mt19937& rng) {
  routine_ = "Saxpy";
  const Array x = addVector("x", n_, 1 + drawInteger(rng, 2)), y = addVector("y", n_, 1);
  answers_[{Question::Kind::mean, ""}] = "dy = 2*dx + dy";
  arguments_ = {{"n", n_}, {"alpha", {"&alpha"}}, {"b", {"dx"}}, {"incx", x.ld}, {"c", {"dy"}}, {"incy", y.ld}};
}

void GeneratedProgram::mutateCall(std::mt19937& rng) {
  auto argument = arguments_.begin();
  do {
    argument = arguments_.begin() + drawInteger(rng, static_cast<int>(arguments_.size()));
  } while (argument->first.size() == 1 ? argument->first < "k" : argument->second.text[0] == '&');
  Value& value = argument->second;
  const int delta = drawBoolean(rng) ? 1 : -1;
  if (argument->first == "uplo")
    value = {value.value == 0 ? "CUBLAS_FILL_MODE_UPPER" : "CUBLAS_FILL_MODE_LOWER", 1 - value.value};
  else if (argument->first.starts_with("trans"))
    value = {formatOperation(value.value == 0), 1 - value.value};
  else if (argument->first.starts_with("inc"))
    value = delta > 0 ? Value{std::to_string(value.value + 1), value.value + 1}
                      : (value.value > 1 ? Value{"1", 1} : Value{"-1", -1});
  else if (drawBoolean(rng))
    value = sizes_[drawInteger(rng, static_cast<int>(sizes_.size()))];
  else
    value = {fmt::format("{} {} 1", value.text, delta > 0 ? '+' : '-'), value.value + delta};
}

GeneratedProgram::Value GeneratedProgram::getAllocatedCount(const Array& array) const {
  if (batchCount_.value == 0) return array.batchStride;
  return {"batch * " + array.batchStride.text, batchCount_.value * array.batchStride.value};
}

std::string GeneratedProgram::formatHostLoop(const Array& array, bool isOutput) const {
  const auto formatStatement = [&](const std::string& index) {
    return isOutput ? fmt::format("printf(\"%g\\n\", {}[{}]);\n", array.name, index)
                    : fmt::format("{}[{}] = rand() / (float)RAND_MAX;\n", array.name, index);
  };
  if (hostStyle_ == HostStyle::unknownFunction)
    return fmt::format("  {}({});\n", isOutput ? "print_array" : "load_array", array.name);
  if (hostStyle_ == HostStyle::flatLoops || array.isVector)
    return fmt::format("  for (int i = 0; i < {}; ++i) {}", getAllocatedCount(array).text, formatStatement("i"));
  const bool isBatched = batchCount_.value > 0;
  const std::string index = (isBatched ? "b * " + array.batchStride.text + " + " : "") +
                            (isRowMajor_ ? "i * " + array.ld.text + " + j" : "i + j * " + array.ld.text);
  return fmt::format("  {}for (int i = 0; i < {}; ++i) for (int j = 0; j < {}; ++j) {}",
                     isBatched ? "for (int b = 0; b < batch; ++b) " : "", array.rows.text, array.cols.text,
                     formatStatement(index));
}

std::string GeneratedProgram::formatSource() const {
  std::string source = "#include <cublas_v2.h>\nint main() {\n";
  for (const Value& size : sizes_) source += fmt::format("  const int {} = {};\n", size.text, size.value);
  const auto formatBytes = [&](const Array& array) { return getAllocatedCount(array).text + " * sizeof(float)"; };
  for (const Array& array : arrays_)
    source += fmt::format(
        "  float* {0} = (float*)malloc({1});\n{2}  float* d{0};\n  cudaMalloc(&d{0}, {1});\n"
        "  cudaMemcpy(d{0}, {0}, {1}, cudaMemcpyHostToDevice);\n",
        array.name, formatBytes(array), formatHostLoop(array, false));
  source += fmt::format(
      "  cublasHandle_t handle;\n  cublasCreate(&handle);\n  float alpha = {}, beta = {};\n  cublas{}(handle",
      alphaValue, betaValue, routine_);
  for (const auto& argument : arguments_) source += ", " + argument.second.text;
  const Array& output = arrays_.back();
  return source + fmt::format(");\n  cudaMemcpy({0}, d{0}, {1}, cudaMemcpyDeviceToHost);\n{2}}}\n", output.name,
                              formatBytes(output), formatHostLoop(output, true));
}

std::vector<double> GeneratedProgram::makeInitialValues(const Array& array) const {
  std::mt19937 rng(array.name[0]);
  std::vector<double> values(getAllocatedCount(array).value);
  for (double& value : values) value = 1 + drawInteger(rng, 100'000);
  return values;
}

std::optional<std::vector<double>> GeneratedProgram::computeOutput() const try {
  const auto findArgument = [&](const std::string& name) {
    return std::ranges::find(arguments_, name, &std::pair<std::string, Value>::first);
  };
  const auto getArgument = [&](const std::string& name, int fallback = 0) {
    return findArgument(name) == arguments_.end() ? fallback : findArgument(name)->second.value;
  };
  std::map<std::string, std::vector<double>> memory;
  for (const Array& array : arrays_) memory["d" + array.name] = makeInitialValues(array);
  const int m = getArgument("m", getArgument("n")), n = getArgument("n"), k = getArgument("k");
  int batchIndex = 0;
  // The element of op(X), for an op(X) of rowCount × columnCount.
  const auto getElement = [&](const std::string& name, int row, int col, int rowCount, int columnCount,
                              bool isTransposed) -> double& {
    if (isTransposed) std::swap(row, col), std::swap(rowCount, columnCount);
    if (getArgument("ld" + name) < rowCount) throw std::out_of_range("ld");
    return memory.at(findArgument(name)->second.text)
        .at(batchIndex * getArgument("stride" + name) + row + col * getArgument("ld" + name));
  };
  const auto getEntry = [&](const std::string& name, int index, int length) -> double& {
    const int increment = getArgument(name == "b" ? "incx" : "incy");
    return memory.at(findArgument(name)->second.text).at((increment < 0 ? index + 1 - length : index) * increment);
  };
  const bool transposesA = getArgument("transa") != 0, transposesB = getArgument("transb") != 0;
  if (routine_ == "Saxpy") {
    for (int i = 0; i < n; ++i) getEntry("c", i, n) += alphaValue * getEntry("b", i, n);
  } else if (routine_ == "Sgemv") {
    const int rowCount = transposesA ? n : m, columnCount = transposesA ? m : n;
    for (int i = 0; i < rowCount; ++i) {
      double& output = getEntry("c", i, rowCount) *= betaValue;
      for (int j = 0; j < columnCount; ++j)
        output +=
            alphaValue * getElement("a", i, j, rowCount, columnCount, transposesA) * getEntry("b", j, columnCount);
    }
  } else {
    for (; batchIndex < getArgument("batchCount", 1); ++batchIndex)
      for (int index = 0; index < m * n; ++index) {
        const int i = index % m, j = index / m;
        if (routine_ == "Ssyrk" && (getArgument("uplo") != 0 ? i > j : i < j)) continue;
        double& output = getElement("c", i, j, m, n, false) *= betaValue;
        if (routine_ == "Sgeam")
          output = alphaValue * getElement("a", i, j, m, n, transposesA) +
                   betaValue * getElement("b", i, j, m, n, transposesB);
        for (int p = 0; p < k; ++p)
          output += alphaValue * getElement("a", i, p, m, k, transposesA) *
                    (routine_ == "Ssyrk" ? getElement("a", j, p, m, k, transposesA)
                                         : getElement("b", p, j, k, n, transposesB));
      }
  }
  return memory.at("d" + arrays_.back().name);
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace blascope
