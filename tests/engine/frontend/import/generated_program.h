#pragma once

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "engine/frontend/import/import.h"

namespace blascope {

/// A correct CUDA program with one cuBLAS call, in a random style, and an oracle that shares no engine code.
class GeneratedProgram {
 public:
  explicit GeneratedProgram(std::mt19937& rng);

  /// Replaces one flag, size or stride of the call.
  void mutateCall(std::mt19937& rng);

  std::string formatSource() const;
  /// The original formula, order, shapes, increments and triangle.
  const Answers& getStatedAnswers() const { return answers_; }
  /// The output's allocation after the call. Empty if the call is illegal or out of bounds.
  std::optional<std::vector<double>> computeOutput() const;

 private:
  /// C source text and its value.
  struct Value {
    std::string text;
    int value = 0;
  };
  struct Array {
    std::string name;
    Value rows, cols, ld;  ///< A vector has one column, and `ld` is its increment.
    Value batchStride;
    bool isVector = false;
  };
  enum class HostStyle { indexedLoops, flatLoops, unknownFunction };

  Value defineSize(const std::string& name, int value);
  Array addMatrix(const std::string& name, Value rows, Value cols, bool isTransposed = false);
  Array addVector(const std::string& name, const Value& length, int increment);
  void buildGemm(std::mt19937& rng, bool isBatched);
  void buildGemv(std::mt19937& rng);
  void buildGeam(std::mt19937& rng);
  void buildSyrk(std::mt19937& rng);
  void buildAxpy(std::mt19937& rng);
  Value getAllocatedCount(const Array& array) const;
  std::string formatHostLoop(const Array& array, bool isOutput) const;
  std::vector<double> makeInitialValues(const Array& array) const;

  std::string routine_;
  bool isRowMajor_ = false;
  int padding_ = 0;
  HostStyle hostStyle_ = HostStyle::indexedLoops;
  std::vector<Value> sizes_;
  Value m_, n_, k_, batchCount_;
  std::vector<Array> arrays_;                             ///< The output array is last.
  std::vector<std::pair<std::string, Value>> arguments_;  ///< Keyed by cuBLAS's parameter names.
  Answers answers_;
};

}  // namespace blascope
