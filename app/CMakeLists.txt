find_package(CLI11 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

add_library(tenure_app_common INTERFACE)
target_include_directories(tenure_app_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tenure_app_common INTERFACE TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenure_app_common INTERFACE CLI11::CLI11)

# A package carries shared libraries there. Unlike RUNPATH, RPATH serves their dependencies too.
function(tenure_program name)
    add_executable(${name} ${ARGN})
    target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/tenure/runtime BUILD_WITH_INSTALL_RPATH ON)
endfunction()

add_subdirectory(demo)

tenure_program(tenure cli/check.cpp cli/commands.cpp cli/job.cpp cli/main.cpp cli/opened.cpp cli/probing.cpp cli/record.cpp
    cli/recording_files.cpp cli/serve.cpp cli/terminal_progress.cpp cli/window.cpp)
target_link_libraries(tenure PRIVATE tenure_monitor tenure_app_common PkgConfig::httplib)
add_dependencies(tenure tenure-demo)
if(TARGET tenure-probe)
    add_dependencies(tenure tenure-probe)
endif()

if(TENURE_BUILD_GUI)
    tenure_program(tenure-gui gui/main.cpp)
    target_link_libraries(tenure-gui PRIVATE tenure_ui tenure_app_common)
    add_dependencies(tenure-gui tenure-demo)
endif()
