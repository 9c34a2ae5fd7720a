# add_module(DIRECTORY [LIBRARIES ...] [SUBMODULES ...]) makes the library blascope_NAME, where NAME is the last part
# of DIRECTORY. The order of the calls is the order of the layers.
set(engine_libraries "")
function(add_module directory)
  cmake_parse_arguments(arg "" "" "LIBRARIES;SUBMODULES" ${ARGN})
  declare_module(${directory} SUBMODULES ${arg_SUBMODULES})
  cmake_path(GET directory FILENAME name)
  add_library(blascope_${name} STATIC ${module_sources})
  target_link_libraries(blascope_${name} PUBLIC ${engine_libraries} PRIVATE ${arg_LIBRARIES})
  set(engine_libraries blascope_${name} ${engine_libraries} PARENT_SCOPE)
endfunction()

set(json nlohmann_json::nlohmann_json)

add_module(core/base LIBRARIES TBB::tbb)
add_module(core/matrix)
add_module(core/tensor)
add_module(core/matrix_io LIBRARIES ${ZIP_LIBRARY} ${json})

add_module(math/expression)
add_module(math/reference)
add_module(math/compare)

add_module(model/blas)
add_module(model/kernel)
add_module(model/case LIBRARIES tomlplusplus::tomlplusplus)
add_module(model/access)

add_module(device SUBMODULES simulator cpu worker)
add_module(device/simulator)
add_module(device/cpu)
add_module(device/worker LIBRARIES ${json})

add_module(analysis/synthesis)
add_module(analysis/check)
add_module(analysis/inspect)
add_module(analysis/diff)
add_module(analysis/diagnose)
add_module(analysis/benchmark LIBRARIES ${json})

add_module(frontend/builder)
add_module(frontend/import)
add_module(frontend/capture LIBRARIES ${json})
add_module(frontend/program)

add_module(output/codegen)
add_module(output/report LIBRARIES ${json})

add_module(api)

add_library(blascope_engine INTERFACE)
target_link_libraries(blascope_engine INTERFACE ${engine_libraries})

target_link_libraries(blascope_base PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(blascope_base PRIVATE BLASCOPE_VERSION="${PROJECT_VERSION}")

# matio is loaded on first use, by the name that its updates keep.
file(REAL_PATH ${MATIO_LIBRARY} matio_file)
string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" matio_file ${matio_file})
target_compile_definitions(blascope_matrix_io PRIVATE BLASCOPE_MATIO_LIBRARY="${matio_file}")

# embed_text_files(SOURCE INCLUDE_FILE DIRECTORY PATTERN) generates a {name, text} initializer for each matching file
# under DIRECTORY, for SOURCE to include. A name is the file's relative path, without `.toml`.
function(embed_text_files source include_file directory pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${directory}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${directory} OUTPUT_VARIABLE name)
    string(REGEX REPLACE "\\.toml$" "" name ${name})
    file(READ ${file} text)
    string(APPEND initializers "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${include_file} CONTENT "@initializers@" @ONLY)
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
endfunction()

# The command line needs these resources too, wherever it is installed or copied.
embed_text_files(model/case/built_in_kernels.cpp built_in_kernels.inc ${PROJECT_SOURCE_DIR}/resources/kernels *.toml)
embed_text_files(output/codegen/program.cpp dense_algorithms.inc ${CMAKE_CURRENT_SOURCE_DIR}/math/expression
                 dense_algorithms.h)
embed_text_files(device/simulator/compiler/cuda_headers.cpp cuda_headers.inc
                 ${PROJECT_SOURCE_DIR}/resources/cuda-headers [a-z]*)

# These files hold the simulator's loops over every instruction and lane.
set(simulator_loop_sources
  checkers/access_counter.cpp checkers/race_detector.cpp checkers/usage_recorder.cpp execution/interpreter.cpp
  execution/memory_instructions.cpp semantics/conversions.cpp semantics/float_operations.cpp
  semantics/integer_operations.cpp)
list(TRANSFORM simulator_loop_sources PREPEND device/simulator/)
set_source_files_properties(${simulator_loop_sources} PROPERTIES COMPILE_OPTIONS "${vectorize_options}")

# These files hold the loops over every element or byte.
set_source_files_properties(
  core/matrix/transfer.cpp core/matrix/fill.cpp math/reference/node.cpp math/reference/product.cpp
  math/reference/magnitude.cpp math/compare/element_status.cpp math/compare/comparison.cpp math/compare/error_field.cpp
  math/expression/matrix_function.cpp math/compare/factorization_residual.cpp core/tensor/tensor_decoding.cpp analysis/diff/scan.cpp
  PROPERTIES COMPILE_OPTIONS "${vectorize_options}")
