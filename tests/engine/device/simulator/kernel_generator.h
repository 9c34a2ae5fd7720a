#pragma once

#include <string>
#include <vector>

namespace blascope::simulator {

/// One expression, which each of a warp's 32 lanes evaluates.
struct GeneratedRow {
  std::string tolerance, pattern;  ///< As in differential/operations.txt.
  std::string code;
};

/// Each kernel has seven rows from the table, in rotation, and one random program.
inline constexpr int rowsPerKernel = 8;

/// The lines of differential/operations.txt, with their alternatives expanded.
const std::vector<GeneratedRow>& getOperationTable();
/// The same for the same index, on every platform.
std::vector<GeneratedRow> generateRows(int kernelIndex);
/// `kernel0(unsigned long long* results)` and so on, after the preludes in differential/.
std::string generateSource(int firstKernelIndex, int kernelCount);
/// Whether the row is plain C++, which a host compiler can evaluate.
bool isPortable(const GeneratedRow& row);
/// A C++ program that writes the results of the same kernels to stdout, with 0 for the rows that are not
/// portable.
std::string generateHostProgram(int firstKernelIndex, int kernelCount);
std::string readDifferentialFile(const std::string& name);

}  // namespace blascope::simulator
