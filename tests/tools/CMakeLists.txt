find_package(Python3 3.11 COMPONENTS Interpreter)
if(NOT TARGET gpuqual-vnode OR NOT Python3_FOUND)
  return()
endif()

set(tools ${PROJECT_SOURCE_DIR}/tools)
add_test(NAME Detection.ThePageNamesEveryCheckAndFault
         COMMAND Python3::Interpreter -B ${tools}/detection_matrix.py --check-page
                 --build ${PROJECT_BINARY_DIR})
add_test(NAME Detection.RunsAreJudgedStrictly
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/judge_test.py)
set_tests_properties(Detection.ThePageNamesEveryCheckAndFault Detection.RunsAreJudgedStrictly
                     PROPERTIES LABELS tools ENVIRONMENT PYTHONPATH=${tools})
