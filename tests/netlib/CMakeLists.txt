add_library(netlib_adapter SHARED fortran_blas.cpp)
set_target_properties(netlib_adapter PROPERTIES OUTPUT_NAME blas SOVERSION 3
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/netlib)
target_link_libraries(netlib_adapter PRIVATE blascope_worker)

find_path(NETLIB_TESTERS xblat2s PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas)
function(add_netlib_test name tester)
  add_test(NAME netlib-${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:netlib_adapter>
                                       ${NETLIB_TESTERS}/xblat${tester})
  # The testers are prebuilt, so they cannot load a library that needs a sanitizer's runtime.
  if(NOT NETLIB_TESTERS OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set_tests_properties(netlib-${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

foreach(tester 2s 2d 2c 2z 3s 3d 3c 3z)
  add_netlib_test(${tester} ${tester})
endforeach()

function(add_planted_fault fault tester routine)
  add_netlib_test(catches-${fault} ${tester})
  set_tests_properties(netlib-catches-${fault} PROPERTIES ENVIRONMENT BLASCOPE_FAULT=${fault}
                       PASS_REGULAR_EXPRESSION "${routine} +FAILED ON CALL")
endfunction()
add_planted_fault(no-conjugate 3c CGEMM)
add_planted_fault(unit-diagonal-read 3d DTRSM)
add_planted_fault(forward-increment 2s SGEMV)
