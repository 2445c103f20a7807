add_library(stand_in_rocblas MODULE slowdowns/stand_in_rocblas.cpp)
target_link_libraries(stand_in_rocblas PRIVATE gpuqual::kernels)

gpuqual_add_tests(suites LIBRARIES gpuqual::suites gpuqual::test_support NEEDS stand_in_rocblas)

# Only the runtime can let the wrong code in, so no fault of the virtual driver trips this check.
if(TARGET gpuqual-vnode AND "gfx90a" IN_LIST GPUQUAL_GPU_TARGETS)
  add_library(lax_loader MODULE xnack/lax_loader.cpp)
  target_link_libraries(lax_loader PRIVATE gpuqual::hip ${CMAKE_DL_LIBS})
  add_dependencies(suites-tests lax_loader)
  add_test(NAME Protection.NoticesALoaderThatAcceptsAnyCode
           COMMAND gpuqual-vnode mi210 -- sh -c "LD_PRELOAD=\"$LD_PRELOAD:$0\" exec \"$@\""
                   $<TARGET_FILE:lax_loader> $<TARGET_FILE:gpuqual-suites> --budget=small
                   --xnack=off --gtest_filter=Protection.OtherModesCode)
  set_tests_properties(Protection.NoticesALoaderThatAcceptsAnyCode PROPERTIES LABELS suites
    PASS_REGULAR_EXPRESSION "fail: code for XNACK on was loaded with XNACK off")

  add_library(old_kfd MODULE xnack/old_kfd.cpp)
  target_link_libraries(old_kfd PRIVATE gpuqual::hip ${CMAKE_DL_LIBS})
  add_dependencies(suites-tests old_kfd)
  add_test(NAME Unified.NamesADriverTooOldForManagedMemory
           COMMAND gpuqual-vnode mi210 -- sh -c "LD_PRELOAD=\"$0:$LD_PRELOAD\" exec \"$@\""
                   $<TARGET_FILE:old_kfd> $<TARGET_FILE:gpuqual-suites> --budget=small
                   --xnack=off --gtest_filter=Unified.FirstTouch)
  set_tests_properties(Unified.NamesADriverTooOldForManagedMemory PROPERTIES LABELS suites
    PASS_REGULAR_EXPRESSION "blocked: .* KFD interface is 1.14, and recent ROCm needs 1.15")
endif()
