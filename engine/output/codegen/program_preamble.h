#pragma once

#include <array>
#include <string_view>
#include <utility>

// The fixed text of an exported program.
namespace blascope {

inline constexpr std::string_view programPreamble = R"(using Index = long long;
struct Shape { Index batch, rows, cols; };
bool printsValues = false;
bool usesSigns = false;  // Every input element is 1 or -1, instead of the case's values.

void stop(const char* cause) { std::printf("FAILED: %s\n", cause); std::exit(1); }
void status(cudaError_t code) { if (code != cudaSuccess) stop(cudaGetErrorName(code)); }
void status(cublasStatus_t code) { if (code != CUBLAS_STATUS_SUCCESS) stop(cublasGetStatusName(code)); }

// A reference value. Rounding errors are proportional to `scale`, its largest term or partial sum.
struct Value {
  Number number;
  double scale;
  Value(Number exact = 0, double largest = 0) : number(exact), scale(std::fmax(largest, std::abs(exact))) {}
};
Value operator+(Value x, Value y) { return {x.number + y.number, std::max(x.scale, y.scale)}; }
Value operator*(Value x, Value y) {
  return {x.number * y.number, std::max(x.scale * std::abs(y.number), std::abs(x.number) * y.scale)};
}
Value operator/(Value x, Value y) {
  return {x.number / y.number, std::max(x.scale, std::abs(x.number / y.number) * y.scale) / std::abs(y.number)};
}

template <class Visit> void forEachElement(Shape shape, Visit visit) {
  for (Index b = 0; b < shape.batch; ++b)
    for (Index i = 0; i < shape.rows; ++i)
      for (Index j = 0; j < shape.cols; ++j) visit(b, i, j);
}

template <class T> struct Table {
  Shape shape;
  std::vector<T> elements;
  Value operator()(Index b, Index i, Index j) const { return elements[(b * shape.rows + i) * shape.cols + j]; }
};
template <class T, class Element> Table<T> evaluate(Shape shape, Element element) {
  std::vector<T> elements(shape.batch * shape.rows * shape.cols);
#pragma omp parallel for
  for (Index e = 0; e < Index(elements.size()); ++e)
    elements[e] = element(e / shape.cols / shape.rows, e / shape.cols % shape.rows, e % shape.cols);
  return {shape, std::move(elements)};
}

using Layout = Index(Index b, Index i, Index j);  // An element's offset, or -1 if it is not stored.

// Bytes that are never copied hold 0xff, which reads as NaN.
template <class T> T* upload(const Table<Number>& values, Layout offset, Index allocated, Index copied, bool onHost = false) {
  T* host = (T*)std::memset(std::malloc(allocated + 1), 0xff, allocated);
  forEachElement(values.shape, [&](Index b, Index i, Index j) {
    const Index at = offset(b, i, j), size = sizeof(T);
    if (at >= 0 && (at + 1) * size <= copied) host[at] = stored<T>(values(b, i, j).number);
  });
  if (onHost) return host;
  T* device;
  status(cudaMalloc(&device, allocated));
  status(cudaMemcpy(device, host, allocated, cudaMemcpyHostToDevice));
  std::free(host);
  return device;
}

struct Rules {
  Index copiedBytes;
  double rounding = 0, floor = 0;  // An element may differ by floor + rounding * scale,
  double rmsFraction = 0;          // up to this fraction of the reference's RMS, or a quarter of its own value.
  bool checksPadding = false, isInput = false, readsUninitialized = false;
};

// Returns the number of mismatches.
template <class T, class U>
Index compare(const char* name, const T* data, Layout offset, const Table<U>& reference, Rules rules) {
  std::vector<T> host(rules.copiedBytes / sizeof(T));
  std::vector<bool> isPadding(host.size(), rules.checksPadding);
  status(cudaMemcpy(host.data(), data, host.size() * sizeof(T), cudaMemcpyDefault));
  long double squares = 0, errorSquares = 0;
  Index count = 0, wrong = 0;
  for (const Value each : reference.elements)
    if (const long double size = std::abs(each.number); std::isfinite(size)) squares += size * size;
  const double cap = rules.rmsFraction * std::sqrt(squares / reference.elements.size());
  forEachElement(reference.shape, [&](Index b, Index i, Index j) {
    const Index at = offset(b, i, j);
    const bool copied = at < Index(host.size());
    if (at < 0 || (!copied && rules.isInput)) return;
    if (copied) isPadding[at] = false;
    const Value value = reference(b, i, j);
    const Number expected = value.number, actual = copied ? loaded(host[at]) : NAN;
    if (printsValues && !rules.isInput)
      std::printf("%s %lld %lld %lld %.17g %.17g\n", name, b, i, j, std::real(actual), std::imag(actual));
    ++count;
    const long double error = std::abs(actual - expected);
    if (std::isfinite(error)) errorSquares += error * error;
    if (std::isfinite(std::abs(expected))
            ? error <= rules.floor + std::min(rules.rounding * value.scale, std::max(cap, std::abs(expected) / 4))
            : copied && !rules.readsUninitialized && !std::isfinite(std::abs(actual)) && actual != -expected)
      return;
    if (++wrong > 3) return;
    std::printf("%s[%lld][%lld][%lld]", name, b, i, j), print(" is ", actual), print(", not ", expected), std::puts("");
  });
  std::printf("%s: %lld wrong of %lld elements\n", name, wrong, count);
  if (wrong == 0 && errorSquares > squares / 100) std::printf("%s is off by over 10%% of its norm\n", name), ++wrong;
  for (size_t byte = 0; byte < host.size() * sizeof(T); ++byte)
    if (isPadding[byte / sizeof(T)] && ((unsigned char*)host.data())[byte] != 0xff)
      return std::printf("%s is written outside its matrix, at offset %zu\n", name, byte / sizeof(T)), wrong + 1;
  return wrong;
}
)";

inline constexpr std::string_view realNumberPreamble = R"(using Number = double;
Number conjugate(Number value) { return value; }
void print(const char* words, Number value) { std::printf("%s%g", words, value); }
template <class T> T stored(Number value) { return T(value); }
template <class T> Number loaded(T value) { return sizeof(T) == 2 ? float(value) : double(value); }
)";

inline constexpr std::string_view complexNumberPreamble = R"(using Number = std::complex<double>;
Number conjugate(Number value) { return std::conj(value); }
void print(const char* words, Number value) { std::printf("%s%g%+gi", words, value.real(), value.imag()); }
template <class T> T stored(Number value) { return T(value.real()); }
template <> cuComplex stored(Number value) { return make_cuComplex(value.real(), value.imag()); }
template <> cuDoubleComplex stored(Number value) { return {value.real(), value.imag()}; }
template <class T> Number loaded(T value) { return sizeof(T) == 2 ? float(value) : double(value); }
Number loaded(cuComplex value) { return {value.x, value.y}; }
Number loaded(cuDoubleComplex value) { return {value.x, value.y}; }
)";

/// Each helper is emitted only if the program calls it.
inline constexpr auto programHelpers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"random", R"(
unsigned long long bits(unsigned long long seed, Index counter) {  // SplitMix64
  unsigned long long x = seed + counter * 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return x ^ x >> 31;
}
double uniform(unsigned long long bits, double most) { return std::fmin((bits >> 11) * 0x1p-52 - 1, most); }
)"},
    {"sum", R"(
template <class Term> Value sum(Index count, Term at) {
  Value total;
  for (Index p = 0; p < count; ++p) total = total + at(p);
  return total;
}
)"},
    {"largest", R"(
template <class Term> Value largest(Index count, Term at) {
  Index best = 0;
  for (Index p = 1; p < count; ++p) best = at(p) > at(best) || at(best) != at(best) ? p : best;
  return Number(double(best));
}
)"},
    {"maximum", R"(
template <class Term> Value maximum(Index count, Term at) {
  double best = -INFINITY, scale = 0;
  for (Index p = 0; p < count; ++p) {
    const Value term = at(p);
    if (std::real(term.number) > best || term.number != term.number) best = std::real(term.number);
    scale = std::max(scale, term.scale);
  }
  return {best, scale};
}
)"},
    {"softmax", R"(
Table<Value> softmax(Table<Value> table) {
  for (size_t first = 0; first < table.elements.size(); first += table.shape.cols) {
    Value* row = &table.elements[first];
    double peak = -INFINITY, total = 0, meanScale = 0;
    for (Index j = 0; j < table.shape.cols; ++j) peak = std::fmax(peak, std::real(row[j].number));
    const auto getWeight = [&](Index j) { return std::exp(std::real(row[j].number) - peak); };
    for (Index j = 0; j < table.shape.cols; ++j)
      total += getWeight(j), meanScale += getWeight(j) > 0 ? getWeight(j) * row[j].scale : 0;
    for (Index j = 0; j < table.shape.cols; ++j)
      row[j] = Value(getWeight(j) / total, getWeight(j) / total * (1 + row[j].scale + meanScale / total));
  }
  return table;
}
)"},
    {"function", R"(
template <class Function> Value applyFunction(Value x, Function function) { return function(std::real(x.number), x.scale); }
// The normal distribution, which defines GELU, and its approximation by tanh.
double normalCdf(double x) { return std::erfc(-x * M_SQRT1_2) / 2; }
double normalDensity(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * M_PI); }
double tanhCdf(double x) { return (1 + std::tanh(std::sqrt(M_2_PI) * (x + 0.044715 * x * x * x))) / 2; }
double tanhDensity(double x) { return 2 * tanhCdf(x) * (1 - tanhCdf(x)) * std::sqrt(M_2_PI) * (1 + 3 * 0.044715 * x * x); }
)"},
    {"apply", R"(
template <class Function> Value applyTo(Value x, Function function) { return {function(x.number), x.scale}; }
)"},
    {"pointer", R"(
struct AnyPointer {  // A kernel may take an operand as another type.
  const void* address;
  template <class T> operator T*() const { return (T*)address; }
};
)"},
    {"solve", R"(
// Gauss-Jordan on the rows of [left | right]. Errors spread along each column of the solution.
template <class Left, class Right> Table<Value> solve(Index batch, Index n, Index cols, Left left, Right right) {
  std::vector<std::vector<Number>> all(batch * n);
  forEachElement({batch, n, n + cols}, [&](Index b, Index i, Index j) {
    all[b * n + i].push_back((j < n ? left(b, i, j) : right(b, i, j - n)).number);
  });
  forEachElement({batch, n, 1}, [&](Index b, Index p, Index) {
    std::vector<Number>* rows = &all[b * n];
    for (Index i = p; i < n; ++i) if (std::abs(rows[i][p]) > std::abs(rows[p][p])) rows[i].swap(rows[p]);
    for (Index j = n + cols - 1; j >= p; --j) rows[p][j] /= rows[p][p];
    for (Index i = 0; i < n; ++i)
      for (Index j = n + cols - 1; j >= p && i != p; --j) rows[i][j] -= rows[i][p] * rows[p][j];
  });
  std::vector<double> peaks(batch * cols);
  forEachElement({batch, n, cols}, [&](Index b, Index i, Index j) {
    peaks[b * cols + j] = std::max(peaks[b * cols + j], std::abs(all[b * n + i][n + j]));
  });
  return evaluate<Value>({batch, n, cols}, [&](Index b, Index i, Index j) {
    return Value(all[b * n + i][n + j], peaks[b * cols + j]);
  });
}
)"},
    {"algorithm", R"(
// Errors spread over each batch entry of the result.
template <class Algorithm> Table<Value> applyAlgorithm(Shape shape, Algorithm algorithm, std::vector<Table<Value>> arguments) {
  Table<Value> table{shape, {}};
  for (Index b = 0; b < shape.batch; ++b) {
    dense::Arguments<Number> blocks;
    for (const Table<Value>& argument : arguments) {
      blocks.emplace_back(argument.shape.rows, argument.shape.cols);
      forEachElement({1, argument.shape.rows, argument.shape.cols}, [&](Index, Index i, Index j) {
        blocks.back()(i, j) = argument(argument.shape.batch == 1 ? 0 : b, i, j).number;
      });
    }
    const dense::Block<Number> result = algorithm(blocks);
    double peak = 0;
    for (const Number value : result.elements) peak = std::max(peak, std::abs(value));
    forEachElement({1, shape.rows, shape.cols}, [&](Index, Index i, Index j) { table.elements.emplace_back(result(i, j), peak); });
  }
  return table;
}
)"},
    {"pointers", R"(
void** pointers(std::vector<void*> list, bool onHost = false) {
  const size_t bytes = list.size() * sizeof(void*);
  void** array = (void**)std::malloc(bytes);
  if (!onHost) status(cudaMalloc(&array, bytes));
  status(cudaMemcpy(array, list.data(), bytes, cudaMemcpyDefault));
  return array;
}
)"},
});

}  // namespace blascope
