# What `cmake --install` puts where. The programs find each other through /proc/self/exe, so they
# keep the build's bin/ and lib/ in a folder of their own, and bin/gpuqual is a relative link.
set(private lib/gpuqual)
set(staged ${PROJECT_BINARY_DIR}/staged)
file(MAKE_DIRECTORY ${staged})

install(TARGETS ${GPUQUAL_PROGRAMS} ${GPUQUAL_LIBRARIES} EXPORT gpuqual
        RUNTIME DESTINATION ${private}/bin LIBRARY DESTINATION ${private}/lib)
# For a ROCm that the loader does not know, such as /opt/rocm.
set_target_properties(${GPUQUAL_PROGRAMS} ${GPUQUAL_LIBRARIES} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
file(CREATE_LINK ../${private}/bin/gpuqual ${staged}/gpuqual SYMBOLIC)
install(FILES ${staged}/gpuqual DESTINATION bin)

set(generated "")
macro(gpuqual_install_generated kind folder name)
  add_custom_command(
    OUTPUT ${staged}/${kind}
    COMMAND gpuqual generate ${kind} > ${staged}/${kind}
    DEPENDS ${GPUQUAL_PROGRAMS}
    COMMENT "Generating ${folder}/${name}"
    VERBATIM)
  list(APPEND generated ${staged}/${kind})
  install(FILES ${staged}/${kind} DESTINATION share/${folder} RENAME ${name})
endmacro()
gpuqual_install_generated(man man/man1 gpuqual.1)
gpuqual_install_generated(bash bash-completion/completions gpuqual)
gpuqual_install_generated(zsh zsh/site-functions _gpuqual)
add_custom_target(gpuqual-manual ALL DEPENDS ${generated})

install(FILES README.md CHANGELOG.md DESTINATION share/doc/gpuqual)
install(DIRECTORY docs examples DESTINATION share/doc/gpuqual
        PATTERN build EXCLUDE PATTERN results EXCLUDE)
# The manual links to these.
install(FILES core/profiles/skus.toml core/profiles/healthy.toml
        DESTINATION share/doc/gpuqual/core/profiles)
install(FILES reports/report.schema.json DESTINATION share/doc/gpuqual/reports)
gpuqual_glob(schemas reports/*.schema.json)
install(FILES ${schemas} ci/Jenkinsfile DESTINATION share/gpuqual)
gpuqual_glob(integrations ci/hooks ci/jenkins ci/slurm ci/nhc ci/kubernetes)
install(DIRECTORY ${integrations} DESTINATION share/gpuqual USE_SOURCE_PERMISSIONS)
install(DIRECTORY ci/acceptance DESTINATION share/gpuqual)
install(PROGRAMS ci/systemd/burn-in ci/systemd/nightly DESTINATION share/gpuqual/systemd)
gpuqual_glob(units ci/systemd/*.service ci/systemd/*.timer)
install(FILES ${units} DESTINATION lib/systemd/system)

# Instrumented libraries would need the sanitizers in every program that links them.
if(NOT GPUQUAL_SANITIZE)
  include(Sdk)
endif()
