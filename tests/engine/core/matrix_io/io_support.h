#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/matrix_io/json_values.h"
#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {

inline std::string formatArrayValues(const NamedMatrix& array) { return formatValuesAsJson(array.matrix, array.rank); }

/// Returns the error message that `read` throws, or else the values that it returns.
template <class Read>
std::string formatReadResult(const Read& read) {
  try {
    return "accepted: " + formatArrayValues(read());
  } catch (const InputError& error) {
    return error.what();
  }
}

/// Gives each test an empty directory.
class MatrixFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(directory_); }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  std::filesystem::path getPath(const std::string& name) const { return directory_ / name; }
  std::filesystem::path saveFile(const std::string& name, std::string_view bytes) const {
    writeFileAtomically(getPath(name), bytes);
    return getPath(name);
  }

 private:
  std::filesystem::path directory_ = testing::TempDir() + "blascope-io-" + std::to_string(getpid());
};

}  // namespace blascope
