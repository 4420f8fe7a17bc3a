cardis_module(base PUBLIC Threads::Threads PRIVATE spdlog::spdlog PkgConfig::isal)
target_link_libraries(cardis_base PRIVATE Boost::headers)
target_compile_options(cardis_base PUBLIC "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/format_once.h")
