# Stand-ins for NVIDIA's libraries, under their names, and a program that uses them. The recorder is preloaded
# into it, which a sanitizer's runtime would get in the way of.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock)
add_compile_options(-O0 -g -fno-sanitize=all)
add_link_options(-fno-sanitize=all LINKER:--disable-new-dtags)

add_library(mock_driver SHARED driver.cpp)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_custom_command(TARGET mock_driver POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1
                                                         ${PROJECT_BINARY_DIR}/mock/libcupti.so.13)
add_library(mock_cublas_lt SHARED cublas_lt.cpp)
set_target_properties(mock_cublas_lt PROPERTIES OUTPUT_NAME cublasLt SOVERSION 13)
target_link_libraries(mock_cublas_lt PUBLIC mock_driver)
add_library(mock_cublas SHARED cublas.cpp)
set_target_properties(mock_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION 13)
target_link_libraries(mock_cublas PUBLIC mock_cublas_lt)
target_link_options(mock_cublas PRIVATE LINKER:-Bsymbolic)

add_executable(mock-program program.cpp)
target_link_libraries(mock-program PRIVATE mock_cublas Threads::Threads ${CMAKE_DL_LIBS})
