include(GNUInstallDirs)

install(TARGETS kernel-bench)
install(PROGRAMS scripts/slurm-shards DESTINATION ${CMAKE_INSTALL_DATADIR}/kernel-bench)
install(DIRECTORY include/kernel_bench TYPE INCLUDE)
install(DIRECTORY configs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/kernel-bench)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The program describes itself, so that the man page and completion cannot fall behind it.
if(NOT CMAKE_CROSSCOMPILING)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  add_custom_command(OUTPUT ${generated}/kernel-bench.1 ${generated}/kernel-bench
    COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
    COMMAND kernel-bench manual > ${generated}/kernel-bench.1
    COMMAND kernel-bench completion > ${generated}/kernel-bench
    DEPENDS kernel-bench)
  add_custom_target(manual ALL DEPENDS ${generated}/kernel-bench.1)
  install(FILES ${generated}/kernel-bench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}/kernel-bench
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kernel-bench authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Times matrix products on its own kernels, oneDNN, CBLAS libraries and plug-ins,
checks every element of each result, and finds regressions between runs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, g++ | clang")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdnnl3 | libdnnl2")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenblas0, bash-completion")
include(CPack)
