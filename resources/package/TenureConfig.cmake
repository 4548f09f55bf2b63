# The library is C++, so even a C program links with that compiler.
enable_language(CXX)
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Boost 1.81 CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/TenureTargets.cmake)
