# What `cmake --install` copies, and the Debian package that CPack makes of it.
include(GNUInstallDirs)

# Without BUILD_WITH_INSTALL_RPATH, CMake pads the search path with an empty entry, which means the working folder.
function(install_program target)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN})
endfunction()

install_program(blascope)
install_program(blascope-capture DESTINATION lib)  # The program looks beside its own folder.
install_program(blascope-runtime DESTINATION lib)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/blascope)
install(DIRECTORY docs resources/gallery DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/blascope)

# OpenBLAS and matio are loaded at run time. This empty library names them for dpkg-shlibdeps, and for any tool
# that gathers a build's libraries with ldd.
file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
add_library(blascope-needs MODULE ${PROJECT_BINARY_DIR}/generated/empty.cpp)
target_link_libraries(blascope-needs PRIVATE LINKER:--no-as-needed ${OPENBLAS_LIBRARY} ${MATIO_LIBRARY})
add_dependencies(blascope blascope-needs)
install_program(blascope-needs DESTINATION lib/blascope)
set(loaded_packages clang-22 libopenblas0-pthread)  # The kernel simulator runs clang.

if(TARGET blascope-worker)
  install_program(blascope-worker)
endif()
if(TARGET blascope-gui)
  install_program(blascope-gui)
  install(FILES app/gui/blascope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES resources/icons/blascope.png DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/256x256/apps)
  list(APPEND loaded_packages fonts-dejavu-core qt6-qpa-plugins qt6-wayland)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME blascope)
set(CPACK_PACKAGE_CONTACT "The Blascope maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Shows what a cuBLAS call really reads, names the mistake and proves the fix.
It uses an NVIDIA GPU where there is one, and a CPU model of cuBLAS elsewhere.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
list(JOIN loaded_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, openssh-client")
include(CPack)
