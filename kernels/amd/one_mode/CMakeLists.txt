# Builds mark.hip once for each GPU and XNACK mode, as bare code objects, and embeds them.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/mark.hip)
set(code_objects "")
set(files "")
foreach(gfx IN LISTS GPUQUAL_GPU_TARGETS)
  foreach(target ${gfx}:xnack+ ${gfx}:xnack-)
    string(REPLACE "+" "on" symbol gpuqual_${target})
    string(MAKE_C_IDENTIFIER ${symbol} symbol)
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.hsaco)
    add_custom_command(
      OUTPUT ${file}
      COMMAND ${GPUQUAL_DEVICE_COMPILE} --offload-arch=${target} --cuda-device-only
              --no-gpu-bundle-output -nogpuinc -nogpulib -I${PROJECT_SOURCE_DIR}
              -c ${source} -o ${file}
      DEPENDS ${source} relay.hpp
      COMMENT "Building device code for ${target} only"
      VERBATIM)
    list(APPEND files ${file})
    string(APPEND code_objects "X(${symbol}, \"${target}\", \"${file}\") ")
  endforeach()
endforeach()

configure_file(code.cpp.in code.cpp @ONLY)
gpuqual_library(gpuqual_one_mode_code ${CMAKE_CURRENT_BINARY_DIR}/code.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/code.cpp PROPERTIES
                            OBJECT_DEPENDS "${files}" SKIP_UNITY_BUILD_INCLUSION ON)
