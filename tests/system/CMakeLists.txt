# The built programs, end to end, on virtual nodes.
add_library(stepping-clock MODULE robustness/stepping_clock.cpp)
target_link_libraries(stepping-clock PRIVATE ${CMAKE_DL_LIBS})

if(TARGET gpuqual::smi)
  set(lock_holder smi-lock-holder)
  add_executable(smi-lock-holder robustness/smi_lock_holder.cpp)
  target_link_libraries(smi-lock-holder PRIVATE gpuqual::smi)
endif()

gpuqual_glob(sources *_test.cpp)
gpuqual_glob(robustness robustness/*_test.cpp)
list(REMOVE_ITEM sources ${robustness})
gpuqual_add_tests(system SOURCES ${sources} LIBRARIES gpuqual::test_support)
gpuqual_add_tests(robustness SOURCES ${robustness} LIBRARIES gpuqual::test_support
                  NEEDS stepping-clock ${lock_holder})
