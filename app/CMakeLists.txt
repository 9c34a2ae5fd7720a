glob_sources(cli_sources cli)
add_executable(blascope ${cli_sources})
target_link_libraries(blascope PRIVATE blascope_engine CLI11::CLI11 nlohmann_json::nlohmann_json)

# It is loaded into other programs, so it links its own C++ runtime and exports only its hooks.
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
glob_sources(preload_sources preload)
add_library(blascope-capture MODULE ${preload_sources})
target_include_directories(blascope-capture SYSTEM PRIVATE ${XXHASH_HEADERS})
target_compile_options(blascope-capture PRIVATE -fno-sanitize=all)
set_source_files_properties(preload/digest.cpp PROPERTIES COMPILE_OPTIONS "${vectorize_options}")
set(preload_exports ${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map)
target_link_options(blascope-capture PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--no-undefined,--version-script=${preload_exports})
set_target_properties(blascope-capture PROPERTIES LINK_DEPENDS ${preload_exports})
target_link_libraries(blascope-capture PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(blascope blascope-capture)

# The same holds for the library that checked programs link with.
glob_sources(runtime_sources runtime)
add_library(blascope-runtime SHARED ${runtime_sources})
target_compile_options(blascope-runtime PRIVATE -fno-sanitize=all -fno-builtin-malloc)
set(runtime_exports ${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)
target_link_options(blascope-runtime PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--no-undefined,--version-script=${runtime_exports})
set_target_properties(blascope-runtime PROPERTIES LINK_DEPENDS ${runtime_exports})
add_dependencies(blascope blascope-runtime)

if(BLASCOPE_CUDA)
  # The compiler needs no GPU, so tests link with it too. It gives NVRTC our own kernels and the toolkit's headers.
  add_library(blascope_compiler STATIC worker/compiler.cpp)
  target_link_libraries(blascope_compiler PUBLIC blascope_kernel PRIVATE CUDA::nvrtc CUDA::nvJitLink)
  # embed_cuda_source(INCLUDE_FILE FILE...) generates one string literal of the files' text.
  function(embed_cuda_source include_file)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    foreach(file IN LISTS files)
      file(READ ${file} text)
      string(APPEND source "${text}")
    endforeach()
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${include_file} CONTENT "R\"cuda(@source@)cuda\"" @ONLY)
  endfunction()
  embed_cuda_source(recorder_text.inc engine/model/kernel/recorder.h)
  embed_cuda_source(array_kernels_text.inc engine/core/matrix/fill_pattern.h app/worker/array_kernel_arguments.h
                    app/worker/array_kernels.cu)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
  set_source_files_properties(worker/compiler.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated
                              COMPILE_DEFINITIONS BLASCOPE_CUDA_HEADERS="${cuda_headers}")

  glob_sources(worker_sources worker)
  list(FILTER worker_sources EXCLUDE REGEX "/compiler\\.cpp$")
  add_executable(blascope-worker ${worker_sources})
  target_link_libraries(blascope-worker PRIVATE blascope_worker blascope_compiler CUDA::cublas CUDA::cublasLt
                                                CUDA::cudart_static)
  add_dependencies(blascope blascope-worker)
endif()

if(BLASCOPE_GUI)
  glob_sources(gui_sources gui)
  add_executable(blascope-gui ${gui_sources})
  target_link_libraries(blascope-gui PRIVATE blascope_ui CLI11::CLI11)
endif()

# pip builds the Python package. scripts/test does too, in the environment that it creates.
if(SKBUILD OR EXISTS ${PROJECT_BINARY_DIR}/python-env/bin/pytest)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/python-env/bin/python CACHE FILEPATH "Unless pip has set it")
  add_subdirectory(python)
endif()
