#include "tests/engine/device/simulator/kernel_generator.h"

#include <fmt/core.h>

#include <map>
#include <random>
#include <ranges>
#include <regex>

#include "engine/core/base/files.h"

namespace blascope::simulator {
namespace {

void appendExpansions(std::vector<GeneratedRow>& table, const std::string& tolerance, const std::string& pattern) {
  const std::size_t start = pattern.find("@{"), end = pattern.find('}', start);
  if (start == std::string::npos) return table.push_back({tolerance, pattern});
  for (const std::string list = pattern.substr(start + 2, end - start - 2);
       const auto choice : std::views::split(list, ','))
    appendExpansions(table, tolerance,
                     pattern.substr(0, start).append(std::string_view(choice)).append(pattern, end + 1));
}

/// Draws in statement order, and without the standard distributions, whose results vary between libraries.
class RandomCodeGenerator {
 public:
  explicit RandomCodeGenerator(int seed) : rng_(seed) {}

  std::string replaceInputs(std::string pattern) {
    static const std::map<char, std::string> inputs{{'i', "int(makeInteger(#, 32))"},
                                                    {'u', "unsigned(makeInteger(#, 32))"},
                                                    {'l', "s64(makeInteger(#, 64))"},
                                                    {'L', "makeInteger(#, 64)"},
                                                    {'f', "makeFloat(#)"},
                                                    {'d', "makeDouble(#)"},
                                                    {'h', "makeHalf(#)"},
                                                    {'b', "makeBfloat(#)"},
                                                    {'p', "makePositive(#)"},
                                                    {'H', "half2(makeHalf(#), makeHalf(#))"},
                                                    {'B', "nv_bfloat162(makeBfloat(#), makeBfloat(#))"},
                                                    {'s', "#"}};
    for (std::size_t index = 0; (index = pattern.find('$')) != std::string::npos;)
      pattern.replace(index, 2, inputs.at(pattern[index + 1]));
    for (std::size_t index = 0; (index = pattern.find('#')) != std::string::npos;)
      pattern.replace(index, 1, fmt::format("{}u", rng_() >> 4));
    return pattern;
  }

  /// Divergent control flow over variables, a local array, a struct and pointers, with no undefined behavior.
  std::string generateProgram() {
    return "[&] { unsigned a = $u, b = $u, c = $u, array[5] = {1, a}, *pointer = &b; Record record{a, 1, 2, "
           "{3}};\n" +
           expandGrammar("SSSS", 3) +
           "\nreturn ((a * 1000003ULL + b) * 1000003 + c + array[a % 5]) * 1000003 + record.c + record.d[2]; "
           "}()";
  }

 private:
  /// S is a statement, E an expression and V a variable. At depth 0 only the first productions apply.
  std::string expandGrammar(std::string_view text, int depth) {
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    static const std::map<char, std::vector<std::string_view>> productions{
        {'V', {"a", "b", "c", "a", "array[2]", "array[b % 5]", "*pointer", "record.a"}},
        {'E',
         {"(V)", "#", "(V)", "constants[c % 4]", "(E + E)", "(E * E)", "(E ^ E >> 3)", "(E < E ? E : E)",
          "unsigned(E > E && E % 2 || E % 3 == 0)", "(E / (E | 1))", "unsigned(short(E) >> 2)",
          "unsigned(u64(E) * E >> 29)"}},
        {'S',
         {"V += E; ", "V ^= E; ", "{ unsigned t = a; a = c; c = b; b = t; } ", "V = E; ", "if (E % 2) { SS} else { S} ",
          "for (unsigned n = E % 4; n > 0; --n) { S if (E % 3 == 0) continue; S if (E % 4 == 0) break; } ",
          "switch (E % 7) { case 0: S case 1: S break; case 2: a++; case 3: b--; break; case 4: c++; "
          "default: S} ",
          "{ unsigned t; if (E % 2) t = E; else t = E; S V -= t; } ", "record = mixRecord(record, V); ",
          "pointer = E % 2 ? &array[c % 5] : &b; ", "if (E % 16 == 0) return u64(E); ",
          "{ unsigned n = 0, t = a; do { const unsigned old = t; t = c; S b += old; } while (++n < 3); } "}}};
    // NOLINTEND(bugprone-suspicious-missing-comma)
    std::string result;
    for (const char symbol : text) {
      const auto found = productions.find(symbol);
      if (found == productions.end())
        result += symbol;
      else
        result +=
            expandGrammar(found->second[rng_() % (depth > 0 || symbol == 'V' ? found->second.size() : 4)], depth - 1);
    }
    return result;
  }

  std::mt19937 rng_;
};

}  // namespace

std::string readDifferentialFile(const std::string& name) {
  return readFile("tests/engine/device/simulator/differential/" + name, 1 << 20);
}

const std::vector<GeneratedRow>& getOperationTable() {
  static const auto table = [] {
    std::vector<GeneratedRow> rows;
    for (const std::string text = readDifferentialFile("operations.txt");
         const auto part : std::views::split(text, '\n'))
      if (const std::string line(std::from_range, part); !line.empty() && line[0] != '#')
        appendExpansions(rows, line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
    return rows;
  }();
  return table;
}

std::vector<GeneratedRow> generateRows(int kernelIndex) {
  RandomCodeGenerator generator(kernelIndex);
  std::vector<GeneratedRow> rows;
  for (int row = 0; row < rowsPerKernel - 1; ++row)
    rows.push_back(getOperationTable()[(kernelIndex * (rowsPerKernel - 1) + row) % getOperationTable().size()]);
  rows.push_back({"exact", generator.generateProgram()});
  for (GeneratedRow& row : rows) row.code = generator.replaceInputs(row.pattern);
  return rows;
}

bool isPortable(const GeneratedRow& row) {
  static const std::regex operatorsAndCasts(
      R"((\$[iulLfdp]|(un)?signed|char|short|int|bool|float|double|[su]64|[^A-Za-z_$])*)");
  return row.pattern.contains("Record") || std::regex_match(row.pattern, operatorsAndCasts);
}

std::string generateHostProgram(int firstKernelIndex, int kernelCount) {
  std::string source =
      readDifferentialFile("host_prelude.cu") + readDifferentialFile("portable_prelude.cu") + "int main() {\n";
  for (int index = firstKernelIndex; index < firstKernelIndex + kernelCount; ++index)
    for (const GeneratedRow& row : generateRows(index))
      source += fmt::format(
          "  for (LANE = 0; LANE < 32; ++LANE) {{ u64 bits = toBits({}); std::fwrite(&bits, 8, 1, stdout); "
          "}}\n",
          isPortable(row) ? row.code : "0");
  return source + "}\n";
}

std::string generateSource(int firstKernelIndex, int kernelCount) {
  std::string source = readDifferentialFile("portable_prelude.cu") + readDifferentialFile("prelude.cu");
  for (int index = firstKernelIndex; index < firstKernelIndex + kernelCount; ++index) {
    source += fmt::format("extern \"C\" __global__ void kernel{}(u64* results) {{\n", index);
    for (const auto rows = generateRows(index); const auto& [rowIndex, row] : std::views::enumerate(rows))
      source += fmt::format("  results[{} + LANE] = toBits({});\n  __syncwarp();\n", 32 * rowIndex, row.code);
    source += "}\n";
  }
  return source;
}

}  // namespace blascope::simulator
