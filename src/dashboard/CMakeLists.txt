cardis_module(dashboard PUBLIC cardis_commands cardis_housekeeping PRIVATE cardis_net)

# The dashboard's page is compiled in, with the distribution's Chart.js.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
file(GLOB page CONFIGURE_DEPENDS page/*)
list(APPEND page ${CHART_JS})
add_custom_command(OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cpp "-DFILES=${page}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page} embed.cmake
  VERBATIM)
target_sources(cardis_dashboard PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
set_source_files_properties(api.cpp dashboard.cpp ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
