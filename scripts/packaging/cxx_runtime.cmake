# A compiler that is newer than the distribution has a newer C++ runtime too. The programs then get
# a copy of their own, so that they run where the compiler is not installed.
#
# Static linking would put two runtimes in one process: Debian has Highway and simdjson only as
# shared libraries, which would load the distribution's. A shared copy serves them as well.

# One search path serves built and installed programs. To make room for a second, CMake would pad
# the first with empty entries, which the loader takes to mean the current folder.
set(CMAKE_INSTALL_RPATH $ORIGIN/lib $ORIGIN/../lib/cardis)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

block()
  set(copies ${PROJECT_BINARY_DIR}/lib)
  file(MAKE_DIRECTORY ${copies})
  foreach(name libstdc++.so.6 libgcc_s.so.1)
    unset(original)
    find_file(original ${name} PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
              NO_DEFAULT_PATH NO_CACHE REQUIRED)
    file(REAL_PATH ${original} original)
    if(original MATCHES "^(/usr)?/lib(64)?/(${CMAKE_LIBRARY_ARCHITECTURE}/)?[^/]+$")
      file(REMOVE ${copies}/${name}) # the distribution's own
      continue()
    endif()
    # Renamed into place, because a running server may have the previous copy mapped.
    execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copies}/${name}.new ${original}
                    COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${copies}/${name}.new ${copies}/${name})
    install(FILES ${copies}/${name} DESTINATION lib/cardis)
  endforeach()
endblock()
