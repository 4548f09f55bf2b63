set(kernels
    adam_step add attention bias_squareplus column_sum cross_entropy cross_entropy_grad embedding embedding_grad
    layer_norm matmul matmul_tn mean_pool random softmax squareplus_grad transpose)

# Kernels are device code: optimised in every kind of build, and free to reorder sums.
set_directory_properties(PROPERTIES LINK_OPTIONS "" COMPILE_OPTIONS
    "-Wall;-Wextra;-O3;-fno-math-errno;-fassociative-math;-fno-signed-zeros;-fno-trapping-math")
foreach(kernel IN LISTS kernels)
    add_library(kernel_${kernel} MODULE host_entry.cpp)
    target_compile_definitions(kernel_${kernel} PRIVATE KERNEL=${kernel})
    set_target_properties(kernel_${kernel} PROPERTIES
        PREFIX "" OUTPUT_NAME ${kernel} UNITY_BUILD OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenure/kernels)
    add_dependencies(tenure_demo kernel_${kernel})
endforeach()
