#pragma once

// Included ahead of every source that uses this module. Without it, each one that calls std::format
// compiles the whole formatting engine again, which takes longer than most of them do themselves.
// libstdc++ declares the same for C++20 only. format_once.cpp holds the one copy.

#include <format>

#if _GLIBCXX_RELEASE == 16
extern template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>(
    std::__format::_Sink_iter<char>, std::string_view, std::format_context&);
#endif
