# The built programs, end to end, on virtual nodes.
add_library(stepping-clock MODULE stepping_clock.cpp)
target_link_libraries(stepping-clock PRIVATE ${CMAKE_DL_LIBS})

gpuqual_add_tests(system LIBRARIES test_support NEEDS stepping-clock)
