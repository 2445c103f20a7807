add_executable(gpuqual-operator-references operator_references.cpp)
target_link_libraries(gpuqual-operator-references PRIVATE gpuqual::suites)
