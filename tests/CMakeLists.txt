find_package(GTest REQUIRED)
find_package(Python3 3.10 REQUIRED)

glob_sources(support_sources support)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC blascope_engine GTest::gmock)

# Optimising the tests' own code takes far longer than it saves.
function(add_test_program target)
  glob_sources(sources ${ARGN})
  add_executable(${target} ${sources})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

# add_project_test(NAME COMMAND...) runs in the project's root.
function(add_project_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# The same, but skipped where there is no toolkit, or the command finds no GPU.
function(add_cuda_test name)
  if(BLASCOPE_CUDA)
    add_project_test(${name} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CUDAToolkit_BIN_DIR})
  else()
    add_project_test(${name} ${CMAKE_COMMAND} -E echo "No CUDA Toolkit: this build has no worker")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "No GPU: ;No CUDA Toolkit: ")
endfunction()

add_subdirectory(netlib)
add_subdirectory(mock_cuda)

add_executable(fake-worker fake_worker/main.cpp)
target_link_libraries(fake-worker PRIVATE blascope_worker)

add_test_program(engine-tests engine app/cli)
target_link_libraries(engine-tests PRIVATE test_support GTest::gtest_main nlohmann_json::nlohmann_json ${ZIP_LIBRARY}
                                           ${MATIO_LIBRARY} TBB::tbb)
add_dependencies(engine-tests blascope fake-worker mock-program)
add_project_test(engine engine-tests)

glob_sources(mutation_sources mutation)
add_executable(mutation-test ${mutation_sources})
target_link_libraries(mutation-test PRIVATE test_support)
add_project_test(mutation mutation-test)

add_project_test(programs Python3::Interpreter tests/programs/check_programs.py $<TARGET_FILE:blascope>)

glob_sources(diff_accuracy_sources diff_accuracy)
add_executable(diff-accuracy-test ${diff_accuracy_sources})
target_link_libraries(diff-accuracy-test PRIVATE blascope_diff)
add_project_test(diff-accuracy diff-accuracy-test)

if(TARGET blascope-python)
  add_project_test(python ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider tests/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

add_test_program(gpu-tests gpu)
target_link_libraries(gpu-tests PRIVATE test_support GTest::gtest_main)
add_dependencies(gpu-tests blascope)
add_cuda_test(gpu gpu-tests)
add_cuda_test(compiler compiler-tests)
add_cuda_test(hooked-symbols Python3::Interpreter tests/mock_cuda/hooked_symbols.py $<TARGET_FILE:blascope-capture>
              ${CUDAToolkit_INCLUDE_DIRS})
add_project_test(kernel-cases-on-cpu Python3::Interpreter tests/gpu/kernel_cases.py --cpu $<TARGET_FILE:blascope>)
add_cuda_test(kernel-cases Python3::Interpreter tests/gpu/kernel_cases.py $<TARGET_FILE:blascope>)
add_cuda_test(exported-programs Python3::Interpreter tests/gpu/exported_programs.py $<TARGET_FILE:blascope>)
add_cuda_test(exported-programs-on-cpu Python3::Interpreter tests/gpu/exported_programs.py --cpu $<TARGET_FILE:blascope>)

if(BLASCOPE_CUDA)
  add_test_program(compiler-tests app/worker)
  target_link_libraries(compiler-tests PRIVATE blascope_compiler blascope_synthesis GTest::gmock GTest::gtest_main)
  add_executable(timing-accuracy bench/timing_accuracy.cpp)
  target_link_libraries(timing-accuracy PRIVATE blascope_engine CUDA::cublas CUDA::cudart_static)
endif()

if(BLASCOPE_GUI)
  add_test_program(window-tests ui)
  target_link_libraries(window-tests PRIVATE blascope_ui Qt6::Test GTest::gmock Qt6::PrintSupport
                                             QCustomPlotQt6::QCustomPlotQt6)
  add_dependencies(window-tests blascope blascope-gui fake-worker mock-program)
  add_project_test(window window-tests)
  add_executable(window-bench bench/window_bench.cpp)
  target_link_libraries(window-bench PRIVATE blascope_ui CLI11::CLI11)
endif()
