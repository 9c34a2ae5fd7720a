#include <fmt/core.h>
#include <unistd.h>

#include "app/worker/cuda_backend.h"
#include "engine/math/expression/size_expression.h"

int main(int argc, char** argv) {
  using namespace blascope;
  const auto gpu = argc == 3 && argv[1] == std::string_view("--gpu") ? parseIntegerLiteral(argv[2]) : std::nullopt;
  if ((argc != 1 && !gpu) || isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr,
               "usage: blascope-worker [--gpu N]\nBlascope starts this program itself, and talks to it on "
               "its standard input and output.\n");
    return 2;
  }
  return serveWorker([&] { return makeCudaBackend(static_cast<int>(gpu.value_or(0))); });
}
