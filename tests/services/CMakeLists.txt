function(tenure_service_test name module)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} ${module} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)
endfunction()

tenure_service_test(TestRemote remote ssh sshd)
tenure_service_test(TestPrometheus prometheus prometheus promtool)
if(TENURE_BUILD_GUI AND NOT TENURE_SANITIZERS)
    tenure_service_test(TestPackages packages git file dpkg-shlibdeps)
    set_tests_properties(TestPackages PROPERTIES RUN_SERIAL ON) # It runs the build.
endif()
