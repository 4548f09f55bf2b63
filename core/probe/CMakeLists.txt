# Preloaded into other people's processes, so it has its own copy of the feed and of the C++ runtime, and exports only its hooks.
add_library(tenure-probe MODULE
    allocator.cpp helper.cpp hooks.cpp python_api.cpp python_stacks.cpp shim_calls.cpp system.cpp watched.cpp)
set(folder ${PROJECT_BINARY_DIR}/lib/tenure)
set_target_properties(tenure-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_options(tenure-probe PRIVATE -ftls-model=initial-exec)
target_link_libraries(tenure-probe PRIVATE tenure_feed tenure_utf8 ${CMAKE_DL_LIBS})
target_link_options(tenure-probe PRIVATE -static-libstdc++ -static-libgcc
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,--gc-sections,-z,defs,-z,now
    $<$<CONFIG:Release>:LINKER:--strip-debug>)

file(GLOB shim CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/python/tenure_probe/*.py)
foreach(file IN LISTS shim)
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${folder}/tenure_probe/${name} COPYONLY)
endforeach()
