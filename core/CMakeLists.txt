# Each layer is a target whose headers are reached as <tenure/LAYER/...> through an include folder of its own, so including
# a layer that it does not link fails to build.
function(tenure_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE_USES;SOURCES")
    set(include ${PROJECT_BINARY_DIR}/include/${name})
    file(MAKE_DIRECTORY ${include}/tenure)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include}/tenure/${name} SYMBOLIC)
    list(TRANSFORM layer_SOURCES PREPEND ${name}/)
    if(layer_SOURCES)
        add_library(tenure_${name} STATIC ${layer_SOURCES})
        target_link_libraries(tenure_${name} PRIVATE ${layer_PRIVATE_USES})
        # Packing rows into vector registers makes loads wait for the narrow stores before them.
        target_compile_options(tenure_${name} PRIVATE -fno-tree-slp-vectorize)
        set(scope PUBLIC)
    else()
        add_library(tenure_${name} INTERFACE)
        set(scope INTERFACE)
    endif()
    target_include_directories(tenure_${name} ${scope} $<BUILD_INTERFACE:${include}>)
    target_compile_features(tenure_${name} ${scope} cxx_std_23)
    target_link_libraries(tenure_${name} ${scope} ${layer_USES})
endfunction()

# What a watched program links. It needs only header-only libraries.
find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)

tenure_layer(base USES Boost::headers Threads::Threads SOURCES short_lock.cpp)
tenure_layer(events USES tenure_base SOURCES stack.cpp)
tenure_layer(policy USES tenure_base SOURCES eviction.cpp replay.cpp)
tenure_layer(feed USES tenure_events PRIVATE_USES ${CMAKE_DL_LIBS} SOURCES
    c_api.cpp cache_ledger.cpp clock.cpp domain.cpp domain_reader.cpp folder.cpp handover.cpp mapping.cpp native_stack.cpp
    owner.cpp pool_ledger.cpp published.cpp reader.cpp region.cpp text_reader.cpp writer.cpp)
tenure_layer(device USES tenure_base PRIVATE_USES ${CMAKE_DL_LIBS} SOURCES
    host/host_device.cpp host/host_module.cpp host/host_stream.cpp)
if(TENURE_HAS_CUDA)
    add_library(tenure_cuda_headers INTERFACE)
    target_include_directories(tenure_cuda_headers SYSTEM INTERFACE ${TENURE_CUDA_INCLUDE})
    target_link_libraries(tenure_device PRIVATE $<BUILD_INTERFACE:tenure_cuda_headers>)
    target_sources(tenure_device PRIVATE
        device/cuda/context.cpp device/cuda/cuda_device.cpp device/cuda/cuda_module.cpp device/cuda/cuda_stream.cpp
        device/cuda/driver.cpp)
else()
    target_sources(tenure_device PRIVATE device/cuda/no_cuda.cpp)
endif()
tenure_layer(pool USES tenure_device tenure_feed SOURCES address_range.cpp device_sampler.cpp pool.cpp tlsf.cpp)
tenure_layer(stores USES tenure_pool tenure_policy SOURCES
    environ.cpp executable_graph.cpp graph.cpp graph_registry.cpp handle_table.cpp kernel_store.cpp operator_cache.cpp
    resource_manager.cpp tensor.cpp tensor_spec.cpp tensor_store.cpp view_table.cpp)
add_library(Tenure::runtime ALIAS tenure_stores)

if(NOT TENURE_BUILD_TOOLS)
    return()
endif()

# The monitor.
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
find_path(UTF8CPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(tenure_utf8 INTERFACE)
target_include_directories(tenure_utf8 SYSTEM INTERFACE ${UTF8CPP_INCLUDE_DIR})

# A sanitized library cannot be loaded into a program that is not.
if(NOT TENURE_SANITIZERS)
    add_subdirectory(probe)
endif()

tenure_layer(trace USES tenure_events PRIVATE_USES tenure_utf8 PkgConfig::zstd SOURCES
    block_tree.cpp checkpoint.cpp event_columns.cpp history.cpp journal.cpp moment.cpp series.cpp snapshot_schema.cpp
    sites.cpp spill.cpp state.cpp texts.cpp timeline.cpp trace.cpp)
tenure_layer(sources USES tenure_trace tenure_feed PRIVATE_USES Boost::json PkgConfig::dw ZLIB::ZLIB SOURCES
    feeds.cpp follower.cpp frame_names.cpp input_file.cpp json_file.cpp launched_program.cpp pickle.cpp programs.cpp
    recording.cpp remote.cpp snapshot_reader.cpp source.cpp ssh.cpp torch_device.cpp torch_importer.cpp
    torch_snapshot.cpp)
tenure_layer(analysis USES tenure_trace PRIVATE_USES tenure_policy tenure_utf8 SOURCES
    block_groups.cpp charts.cpp comparison.cpp details.cpp events_table.cpp flame.cpp format.cpp graph_drawing.cpp lifetimes.cpp
    occupancy.cpp processes.cpp row_choice.cpp scene.cpp table_query.cpp tables.cpp tensor_list.cpp travel.cpp
    diagnosis/caches.cpp diagnosis/diagnose.cpp diagnosis/filling_caches.cpp diagnosis/growth.cpp diagnosis/leaks.cpp
    diagnosis/near_twins.cpp diagnosis/out_of_memory.cpp diagnosis/stretches.cpp)
tenure_layer(exports USES tenure_analysis Boost::json SOURCES
    csv.cpp diff_report.cpp json_report.cpp output_file.cpp perfetto.cpp prometheus.cpp report.cpp snapshot_writer.cpp)
tenure_layer(monitor USES tenure_sources tenure_exports SOURCES
    diagnoser.cpp frame.cpp monitor.cpp session.cpp task_thread.cpp)
