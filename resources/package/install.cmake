# What `cmake --install` installs, and the target `packages`. The programs find their files in ../lib/tenure.
set(here ${CMAKE_CURRENT_LIST_DIR})

# Tenure::runtime.
set_target_properties(tenure_stores PROPERTIES EXPORT_NAME runtime)
foreach(layer base events policy feed device pool stores)
    install(TARGETS tenure_${layer} EXPORT Tenure ARCHIVE DESTINATION lib COMPONENT library INCLUDES DESTINATION include)
    install(DIRECTORY core/${layer} DESTINATION include/tenure COMPONENT library FILES_MATCHING PATTERN *.h)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file(TenureConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Tenure NAMESPACE Tenure:: FILE TenureTargets.cmake DESTINATION lib/cmake/Tenure COMPONENT library)
install(FILES ${here}/TenureConfig.cmake ${PROJECT_BINARY_DIR}/TenureConfigVersion.cmake DESTINATION lib/cmake/Tenure COMPONENT library)
if(NOT TENURE_BUILD_TOOLS)
    return()
endif()

# All that a server needs.
install(TARGETS tenure tenure-demo RUNTIME DESTINATION bin COMPONENT server)
install(TARGETS tenure-probe LIBRARY DESTINATION lib/tenure COMPONENT server)
install(DIRECTORY resources/python/tenure_probe DESTINATION lib/tenure COMPONENT server FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
get_target_property(kernels tenure_demo TENURE_KERNELS)
foreach(kernel IN LISTS kernels)
    install(TARGETS kernel_${kernel} LIBRARY DESTINATION lib/tenure/kernels COMPONENT server)
    if(TENURE_HAS_CUDA)
        install(FILES ${PROJECT_BINARY_DIR}/lib/tenure/kernels/${kernel}.fatbin DESTINATION lib/tenure/kernels COMPONENT server)
    endif()
endforeach()
install(FILES ${here}/tenure.1 DESTINATION share/man/man1 COMPONENT server)
install(FILES resources/prometheus/alerts.yml DESTINATION share/tenure COMPONENT server)

# A GCC that is not the distribution's has a newer C++ runtime than the machines that a package goes to.
foreach(library libstdc++.so.6 libgcc_s.so.1)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(REAL_PATH ${path} path)
    if(NOT path MATCHES "^/usr/lib")
        set(copy ${PROJECT_BINARY_DIR}/lib/tenure/runtime/${library})
        file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenure/runtime)
        add_custom_command(OUTPUT ${copy} COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copy} ${path} DEPENDS ${path} VERBATIM)
        add_custom_target(copy-${library} DEPENDS ${copy})
        add_dependencies(tenure-demo copy-${library})
        install(FILES ${copy} DESTINATION lib/tenure/runtime COMPONENT server)
    endif()
endforeach()

set(packages ${PROJECT_BINARY_DIR}/packages)
set(server tenure-${PROJECT_VERSION}-server-${CMAKE_SYSTEM_PROCESSOR})
file(MAKE_DIRECTORY ${packages})
add_custom_target(packages
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${server}
    COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component server --strip --prefix ${packages}/${server}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tenure> -DFOLDER=${packages}/${server}/lib/tenure/runtime -P ${here}/copy_libraries.cmake
    COMMAND tar --owner=0 --group=0 -czf ${server}.tar.gz ${server}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${server}
    WORKING_DIRECTORY ${packages} DEPENDS tenure VERBATIM)
if(NOT TENURE_BUILD_GUI)
    return()
endif()

# The desktop.
install(TARGETS tenure-gui RUNTIME DESTINATION bin COMPONENT desktop)
install(FILES ${here}/tenure.desktop DESTINATION share/applications COMPONENT desktop)
install(FILES ${here}/tenure.xml DESTINATION share/mime/packages COMPONENT desktop)
install(FILES resources/tenure.png DESTINATION share/icons/hicolor/128x128/apps COMPONENT desktop)
install(DIRECTORY docs DESTINATION share/doc/tenure COMPONENT desktop)
install(FILES README.md DESTINATION share/doc/tenure COMPONENT desktop)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tenure)
set(CPACK_PACKAGE_CONTACT "The Tenure maintainers")
set(CPACK_PACKAGE_DESCRIPTION "It shows what a program holds, for whom and since when, and names what is wrong.")
set(CPACK_PACKAGE_DIRECTORY ${packages})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS qt6-qpa-plugins)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost1.81-dev | libboost-dev (>= 1.81)")
include(CPack)
add_dependencies(packages tenure-gui)
add_custom_command(TARGET packages POST_BUILD
    COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake VERBATIM)
