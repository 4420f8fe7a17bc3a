# Boost.JSON 1.81 reads a value while it constructs another in the same place. GCC 16 takes the old
# bytes to be gone by then, unless told otherwise. Its warning about that is true.
function(cardis_guard_boost_json)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} compiles_json REGEX "^#include <boost/json/src.hpp>")
    if(compiles_json)
      set_source_files_properties(${source} PROPERTIES
        COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-lifetime-dse>)
    endif()
  endforeach()
endfunction()

# cardis_module(<name> [PUBLIC libraries...] [PRIVATE libraries...])
# Builds every source below the current folder as the library cardis_<name>.
function(cardis_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(cardis_${name} STATIC ${sources})
  target_include_directories(cardis_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                            PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cardis_${name} ${ARGN})
  cardis_guard_boost_json(${sources})
  # Highway compiles a kernel file once per CPU target by including it again.
  list(FILTER sources INCLUDE REGEX "kernels\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

cardis_add_subdirectories()
