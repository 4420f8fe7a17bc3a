cardis_module(base PUBLIC Threads::Threads PRIVATE spdlog::spdlog PkgConfig::isal)
target_link_libraries(cardis_base PRIVATE Boost::headers)
