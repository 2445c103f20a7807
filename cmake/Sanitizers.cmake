# GPUQUAL_SANITIZE: AddressSanitizer and UndefinedBehaviorSanitizer on all that uses core/ or
# kernels/, which is all host code but the emulator. That is loaded into other people's programs,
# which have no sanitizer's runtime.
set(flags -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
# rocm-smi has no type information, and borrows our programs' std::shared_ptr code.
list(APPEND flags -fno-sanitize=vptr)
if(GPUQUAL_FUZZ)
  list(APPEND flags -fsanitize=fuzzer-no-link)
endif()

foreach(library gpuqual_core_base gpuqual_kernels)
  target_compile_options(${library} PUBLIC ${flags} -g1 -fno-omit-frame-pointer)
  target_compile_definitions(${library} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(${library} PUBLIC ${flags})
endforeach()

# With instrumented code, g++ takes std::optional and std::function for uninitialised.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(gpuqual_core_base PUBLIC -Wno-maybe-uninitialized)
  # As two shared libraries, only one of the sanitizers obeys log_path.
  target_link_options(gpuqual_core_base PUBLIC -static-libasan -static-libubsan)
endif()

add_library(gpuqual_sanitizer_defaults OBJECT ${CMAKE_CURRENT_LIST_DIR}/sanitizer_defaults.cpp)
foreach(library gpuqual_core_base gpuqual_kernels)
  target_link_libraries(${library} INTERFACE $<TARGET_OBJECTS:gpuqual_sanitizer_defaults>)
  add_dependencies(${library} gpuqual_sanitizer_defaults)
endforeach()
