gpuqual_add_tests(ci LIBRARIES gpuqual::test_support)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS quickstart_test.sh)
file(STRINGS quickstart_test.sh cases REGEX "^[A-Z][A-Za-z]+\\(\\) {$")
list(TRANSFORM cases REPLACE "\\(.*" "")
foreach(case IN LISTS cases)
  add_test(NAME Quickstart.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/quickstart_test.sh ${case}
           $<TARGET_FILE:gpuqual-vnode>)
  set_tests_properties(Quickstart.${case} PROPERTIES LABELS ci)
endforeach()
