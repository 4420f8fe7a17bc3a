# What is installed beside the programs, and the Debian package.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/conf/cardis.conf TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# Only the package has these, because they go to fixed places whatever the prefix.
install(FILES ${PROJECT_SOURCE_DIR}/conf/cardis.conf DESTINATION /etc/cardis
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES cardis.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} cardis Unspecified /
                                 ${PROJECT_BINARY_DIR} cardis service /)
set(CPACK_PACKAGE_CONTACT "The Cardis project")
set(CPACK_PACKAGE_DESCRIPTION
    "Counts unique visitors with Redis's commands, HyperLogLog bytes and snapshots.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS redis-tools)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
include(CPack)
