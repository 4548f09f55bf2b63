set(parts
    adapters/monitor_adapter
    models/table_model
    pages/compare_page pages/data_pages pages/findings_page pages/page_widget pages/processes_page pages/snapshots_page pages/start_page
    theme/theme
    widgets/capacity_bar
    widgets/chart_painter widgets/chart_scale widgets/chart_view widgets/controls widgets/curve_view widgets/flame_view widgets/graph_view
    widgets/inspector
    widgets/occupancy_view widgets/painting widgets/table_delegate widgets/table_view widgets/tile_row
    window/actions window/file_commands window/main_window window/situation_text window/top_bar)
list(TRANSFORM parts APPEND .cpp)

add_library(tenure_ui STATIC ${parts} adapters/navigation.h ${PROJECT_SOURCE_DIR}/resources/tenure.qrc)
set_target_properties(tenure_ui PROPERTIES AUTOMOC ON AUTORCC ON)
# clang-tidy would compare each signal with the definition that moc writes for it.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/tenure_ui_autogen/mocs_compilation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(tenure_ui PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenure_ui PUBLIC tenure_monitor Qt6::Widgets)
