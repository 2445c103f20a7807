# gpuqual_add_checks(program file...) makes a program of a site's checks, for `gpuqual run --suite`.
# Its .hip files get the program's include folders and definitions. They are compiled for the same
# GPUs as gpuqual::check, which has kernels of its own and refuses other GPUs.
gpuqual_offload_flags(gpuqual_target_flags ${GPUQUAL_GPU_TARGETS})
set(gpuqual_pic -fPIC)
if(GPUQUAL_PLATFORM STREQUAL "nvidia")
  set(gpuqual_pic -Xcompiler=-fPIC)
endif()
# A property, since the function may be called from a folder that does not see these variables.
set_property(GLOBAL PROPERTY GPUQUAL_COMPILE_SITE_CODE
             ${GPUQUAL_HIP_COMPILE} ${gpuqual_target_flags} -O3 ${gpuqual_pic})

function(gpuqual_add_checks program)
  get_property(compile GLOBAL PROPERTY GPUQUAL_COMPILE_SITE_CODE)
  set(includes "$<TARGET_PROPERTY:${program},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${program},COMPILE_DEFINITIONS>")
  add_executable(${program})
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.hip$")
      target_sources(${program} PRIVATE "${source}")
      continue()
    endif()
    get_filename_component(source "${source}" ABSOLUTE)
    file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    string(MAKE_C_IDENTIFIER "${program}_${name}" stem)
    add_custom_command(
      OUTPUT ${stem}.o
      COMMAND ${compile} "-I$<JOIN:${includes},;-I>" "-D$<JOIN:${definitions},;-D>"
              -MD -MT ${stem}.o -MF ${stem}.d -c "${source}" -o ${stem}.o
      DEPENDS "${source}"
      DEPFILE ${stem}.d
      COMMENT "Building device code ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${program} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o")
  endforeach()
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${program} PRIVATE gpuqual::check)
endfunction()
