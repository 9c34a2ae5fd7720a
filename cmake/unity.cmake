# Compiles each source directory of each target as one file, which parses the library headers far less often.
# CMake leaves out the files that have compile options of their own.
function(enable_unity_build cmake_directory)
  get_directory_property(targets DIRECTORY ${cmake_directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    if(NOT sources)
      continue()
    endif()
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${cmake_directory})
      cmake_path(GET source PARENT_PATH source_directory)
      cmake_path(RELATIVE_PATH source_directory)
      string(MAKE_C_IDENTIFIER ${source_directory} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # These two warnings would report only that the files are joined.
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage;-Wno-shadow;-Wshadow=local>")
  endforeach()
endfunction()

get_directory_property(cmake_directories SUBDIRECTORIES)
foreach(cmake_directory IN LISTS cmake_directories)
  enable_unity_build(${cmake_directory})
endforeach()
