# Builds each named kernel of a header into lib/tenure/kernels, before `user` is built.
function(tenure_kernels user header)
    foreach(kernel IN LISTS ARGN)
        add_library(kernel_${kernel} MODULE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/host_entry.cpp)
        target_compile_definitions(kernel_${kernel} PRIVATE
            KERNEL=${kernel} KERNEL_ENTRY=tenure_${kernel} KERNEL_HEADER="${header}")
        target_include_directories(kernel_${kernel} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/app)
        # Kernels are device code: never instrumented, optimised in every kind of build, and free to reorder sums.
        set_target_properties(kernel_${kernel} PROPERTIES
            COMPILE_OPTIONS "-Wall;-Wextra;-O3;-fno-math-errno;-fassociative-math;-fno-signed-zeros;-fno-trapping-math"
            LINK_OPTIONS "" PREFIX "" OUTPUT_NAME ${kernel} UNITY_BUILD OFF
            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenure/kernels)
        add_dependencies(${user} kernel_${kernel})
    endforeach()
endfunction()

tenure_kernels(tenure_demo app/demo/kernels/arithmetic.h
    adam_step add attention bias_squareplus column_sum cross_entropy cross_entropy_grad embedding embedding_grad
    layer_norm matmul matmul_tn mean_pool random softmax squareplus_grad transpose)
