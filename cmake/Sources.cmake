# How a folder becomes a target.

# Sets `variable` to the files that match the patterns, so that a new file needs no other edit.
macro(gpuqual_glob variable)
  file(GLOB ${variable} CONFIGURE_DEPENDS ${ARGN})
endmacro()

# The same, at any depth. A folder named amd or nvidia is for that platform alone.
function(gpuqual_sources variable)
  file(GLOB_RECURSE all CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set(other_platform amd nvidia)
  list(REMOVE_ITEM other_platform ${GPUQUAL_PLATFORM})
  list(FILTER all EXCLUDE REGEX "(^|/)${other_platform}/")
  list(TRANSFORM all PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

# gpuqual_library(gpuqual_NAME [file...]) makes a static library, which others link as gpuqual::NAME.
# Without files, it has everything in this folder and below.
function(gpuqual_library target)
  set(sources ${ARGN})
  if(NOT sources)
    gpuqual_sources(sources *.cpp)
  endif()
  string(REGEX REPLACE "^gpuqual_" "" name ${target})
  add_library(${target} STATIC ${sources})
  add_library(gpuqual::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${name})
endfunction()

# Offers each text file to `target` as a string literal in FILE.inc, so that a copied binary has it.
function(gpuqual_embed target)
  foreach(name IN LISTS ARGN)
    file(READ ${name} text)
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
