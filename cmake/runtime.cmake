# A compiler that is not the system's own has a C++ runtime that the system lacks. The programs then carry it in
# lib/blascope, so that they run wherever they are installed or copied.
set(CMAKE_BUILD_RPATH $ORIGIN/../lib/blascope)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/blascope)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${path} path)
  if(NOT path MATCHES "^(/usr)?/lib")
    set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/blascope/${library})
    configure_file(${path} ${copy} COPYONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    install(FILES ${copy} DESTINATION lib/blascope)
    install(CODE "execute_process(COMMAND ${CMAKE_STRIP} \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/blascope/${library}\")")
  endif()
endforeach()
