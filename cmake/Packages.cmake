# The .deb, the RPM and the tarball that `cpack` makes. PackageOptions.cmake has what differs between them.
set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
find_program(RPMBUILD rpmbuild)
if(RPMBUILD)
  list(APPEND CPACK_GENERATOR RPM)
endif()
set(CPACK_PACKAGE_CONTACT "The gpuqual maintainers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME gpuqual-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageOptions.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

string(REPLACE ";" ", " targets "${GPUQUAL_GPU_TARGETS}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Tells whether a node is fit to deploy, and what makes it hang. Its checks run
HIP kernels with XNACK on and off and across power states.
This build has code for ${targets}.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS cmake)
# With the -dev packages, a site can build its own checks.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgtest-dev, libfmt-dev, libre2-dev, libsqlite3-dev, \
libtomlplusplus-dev, pkgconf, librocblas0 | librocblas4 | rocblas")

set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_SUGGESTS cmake)
# rpmbuild would refuse the run path to a ROCm outside /usr, and its links to build ids clash between
# two versions that are installed side by side.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __brp_check_rpaths %{nil}\n%define _build_id_links none")
# These folders belong to other packages.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/cmake /usr/lib/systemd /usr/lib/systemd/system /usr/share/man /usr/share/man/man1
    /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/zsh
    /usr/share/zsh/site-functions)

set(CPACK_GPUQUAL_ROCM_LIBRARIES ${amdhip64_LIBRARY} ${hsa-runtime64_LIBRARY} ${amd_comgr_LIBRARY}
    ${rocm_smi64_LIBRARY} ${amd_smi_LIBRARY})
list(FILTER CPACK_GPUQUAL_ROCM_LIBRARIES EXCLUDE REGEX "-NOTFOUND$")
include(CPack)
