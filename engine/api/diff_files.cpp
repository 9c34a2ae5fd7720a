#include "engine/api/diff_files.h"

#include "engine/core/matrix_io/tensor_file.h"

namespace blascope {

TensorSetDiff diffFiles(const DiffRequest& request, const TaskContext& task) {
  task.beginStage("Comparing");
  std::vector<TensorEntry> actual = findFileTensors(request.actualFile);
  return diffTensorSets(std::move(actual), findFileTensors(request.expectedFile), request.tensorName, request.tolerance,
                        task);
}

}  // namespace blascope
