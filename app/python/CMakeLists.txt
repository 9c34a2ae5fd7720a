find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

add_compile_options(-Wno-shadow)  # For nanobind's own sources.
nanobind_add_module(blascope-python STABLE_ABI NB_SUPPRESS_WARNINGS bindings.cpp)
target_link_libraries(blascope-python PRIVATE blascope_engine)
# The interpreter may have loaded an older C++ runtime already.
target_link_options(blascope-python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
add_dependencies(blascope-python blascope)

# The build tree gets an importable package too, laid out like the wheel.
set(package_directory ${PROJECT_BINARY_DIR}/python/blascope)
set_target_properties(blascope-python PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package_directory})
file(MAKE_DIRECTORY ${package_directory})
file(GLOB package_files CONFIGURE_DEPENDS blascope/*.py)
foreach(file IN LISTS package_files ITEMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package_directory}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS blascope-python DESTINATION .)
endif()
