# Finds ROCm and its compiler. Defines ROCM_PATH, gpuqual::hip, gpuqual::hsa and GPUQUAL_HIP_COMPILE.
# CMake's own HIP language does not find Debian 12's ROCm, so the compiler is called directly.
if(NOT ROCM_PATH)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/find-rocm OUTPUT_VARIABLE ROCM_PATH
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT ROCM_PATH)
  message(FATAL_ERROR "No ROCm was found. Load its module, put its hipconfig on the PATH, or set "
                      "ROCM_PATH. AMD's package is rocm-hip-sdk.")
endif()
set(ROCM_PATH ${ROCM_PATH} CACHE PATH "Where ROCm is installed")

# Looks under ROCM_PATH only: libraries of two ROCm versions must not meet in one process.
function(gpuqual_find_rocm_library library)
  find_library(${library}_LIBRARY ${library} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
               PATHS ${ROCM_PATH} PATH_SUFFIXES lib lib64 lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endfunction()

# ROCm ships its own nlohmann-json and fmt, which must not hide the system's. So the compiler sees
# only this folder, which holds a link for each name that is asked for.
set(GPUQUAL_ROCM_INCLUDE ${CMAKE_BINARY_DIR}/rocm-include)
file(MAKE_DIRECTORY ${GPUQUAL_ROCM_INCLUDE})

# Defines `target` if ROCm has the header.
function(gpuqual_rocm_headers target header)
  string(REGEX REPLACE "/.*" "" name ${header})
  if(NOT EXISTS ${ROCM_PATH}/include/${header})
    file(REMOVE ${GPUQUAL_ROCM_INCLUDE}/${name})
    return()
  endif()
  file(CREATE_LINK ${ROCM_PATH}/include/${name} ${GPUQUAL_ROCM_INCLUDE}/${name} SYMBOLIC)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${GPUQUAL_ROCM_INCLUDE})
endfunction()

function(gpuqual_rocm_library target library header)
  gpuqual_find_rocm_library(${library})
  gpuqual_rocm_headers(${target} ${header})
  if(NOT ${library}_LIBRARY OR NOT TARGET ${target})
    message(FATAL_ERROR "The ROCm in ${ROCM_PATH} lacks lib${library} or ${header}. "
                        "AMD's package rocm-hip-sdk has both.")
  endif()
  target_link_libraries(${target} INTERFACE ${${library}_LIBRARY})
  # ROCm may need a later glibc than the compiler's sysroot has. The machine that runs it has that.
  target_link_options(${target} INTERFACE LINKER:--allow-shlib-undefined)
endfunction()

gpuqual_rocm_library(gpuqual::hip amdhip64 hip/hip_runtime_api.h)
gpuqual_rocm_library(gpuqual::hsa hsa-runtime64 hsa/hsa.h)
target_compile_definitions(gpuqual::hip INTERFACE __HIP_PLATFORM_AMD__)
# hipRTC began as a part of libamdhip64, and later became a library of its own.
gpuqual_find_rocm_library(hiprtc)
if(hiprtc_LIBRARY)
  target_link_libraries(gpuqual::hip INTERFACE ${hiprtc_LIBRARY})
endif()
get_filename_component(GPUQUAL_ROCM_LIBRARY_DIR ${amdhip64_LIBRARY} DIRECTORY)

find_program(HIPCC NAMES hipcc amdclang++ NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH PATHS ${ROCM_PATH}
             PATH_SUFFIXES bin llvm/bin lib/llvm/bin)
if(NOT HIPCC)
  message(FATAL_ERROR "There is neither hipcc nor amdclang++ in ${ROCM_PATH}/bin. "
                      "AMD's package rocm-hip-sdk has them. Or set ROCM_PATH.")
endif()
set(GPUQUAL_HIP_COMPILE ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${HIPCC} -std=c++20
    -Wno-unused-command-line-argument)
if(NOT HIPCC MATCHES "hipcc$")
  list(APPEND GPUQUAL_HIP_COMPILE -x hip --rocm-path=${ROCM_PATH})
endif()

# Left alone, clang takes the system's C++ library, which lacks C++20 on RHEL 8 and SLES 15. So it is
# given the host compiler's, unless that is too recent for it to read.
function(gpuqual_host_library_flags result)
  set(folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(FILTER folders INCLUDE REGEX "/c\\+\\+(/|$)")
  list(TRANSFORM folders PREPEND -stdlib++-isystem OUTPUT_VARIABLE flags)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-sysroot OUTPUT_VARIABLE sysroot
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(IS_DIRECTORY "${sysroot}/usr/include" AND sysroot)
    list(APPEND flags --sysroot=${sysroot})
  endif()
  list(APPEND flags -isystem${GPUQUAL_ROCM_INCLUDE})

  set(probe ${CMAKE_BINARY_DIR}/host_library.hip)
  file(WRITE ${probe} "#include <hip/hip_runtime.h>\n")
  foreach(header algorithm bit cmath concepts functional optional span string vector)
    file(APPEND ${probe} "#include <${header}>\n")
  endforeach()
  set(try ${GPUQUAL_HIP_COMPILE} --offload-arch=gfx900 -fsyntax-only -c ${probe})
  execute_process(COMMAND ${try} ${flags} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    set(flags "")
    execute_process(COMMAND ${try} RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "${HIPCC} can read neither the C++ library of ${CMAKE_CXX_COMPILER} nor the "
                          "system's. Choose a g++ that is older than this ROCm.\n${errors}")
    endif()
    message(STATUS "${HIPCC} cannot read the host compiler's C++ library, and uses the system's")
  endif()
  set(${result} "${flags}" CACHE INTERNAL "")
endfunction()
if(NOT DEFINED CACHE{GPUQUAL_HOST_LIBRARY_FLAGS})
  gpuqual_host_library_flags(GPUQUAL_HOST_LIBRARY_FLAGS)
endif()
list(APPEND GPUQUAL_HIP_COMPILE ${GPUQUAL_HOST_LIBRARY_FLAGS})

# Sets `result` to the compiler's flags for these targets, with both XNACK modes where code is made
# for one.
function(gpuqual_offload_flags result)
  set(flags "")
  foreach(gfx IN LISTS ARGN)
    if(gfx MATCHES "^gfx9(0a|4.|5.)$")
      list(APPEND flags --offload-arch=${gfx}:xnack+ --offload-arch=${gfx}:xnack-)
    else()
      list(APPEND flags --offload-arch=${gfx})
    endif()
  endforeach()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()
