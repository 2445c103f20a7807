# Read by cpack, once for each generator.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(ask_for_owner dpkg-query --search)
elseif(CPACK_GENERATOR STREQUAL "RPM")
  set(ask_for_owner rpm --query --queryformat %{NAME}: --file)
else()
  return()
endif()

# Neither dpkg-shlibdeps nor rpmbuild sees what is loaded at run time: comgr, the SMI libraries, hipRTC
# and its built-ins. Nor do AMD's own .deb packages have shlibs files.
set(libraries ${CPACK_GPUQUAL_ROCM_LIBRARIES})
if(libraries)
  list(GET libraries 0 hip)
  get_filename_component(folder ${hip} DIRECTORY)
  file(GLOB hiprtc ${folder}/libhiprtc*.so.*)
  list(APPEND libraries ${hiprtc})
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${folder})
endif()

set(owners "")
foreach(library IN LISTS libraries)
  get_filename_component(library ${library} REALPATH)
  execute_process(COMMAND ${ask_for_owner} ${library} OUTPUT_VARIABLE owner RESULT_VARIABLE status
                  ERROR_QUIET)
  if(status EQUAL 0 AND owner MATCHES "^([^:]+):")
    list(APPEND owners ${CMAKE_MATCH_1})
  else()
    message(WARNING "No package owns ${library}, so gpuqual's package cannot depend on it.")
  endif()
endforeach()
list(REMOVE_DUPLICATES owners)
list(JOIN owners ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_RPM_PACKAGE_REQUIRES ${CPACK_DEBIAN_PACKAGE_DEPENDS})

if(CPACK_GENERATOR STREQUAL "DEB")
  # Debian's zsh does not look in /usr/share/zsh/site-functions, and its man pages are compressed.
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
endif()
