cardis_module(base PUBLIC fmt::fmt Threads::Threads PRIVATE spdlog::spdlog PkgConfig::isal)
