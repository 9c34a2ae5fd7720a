# A class with Q_OBJECT includes its moc_NAME.cpp in its own file, so that one edit rebuilds one file.
add_library(blascope_ui STATIC)
set_target_properties(blascope_ui PROPERTIES AUTOMOC ON)
target_link_libraries(blascope_ui PUBLIC blascope_engine Qt6::Widgets
                      PRIVATE Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)

# The order of the calls is the order of the layers.
function(add_ui_module)
  declare_module(${ARGN})
  target_sources(blascope_ui PRIVATE ${module_sources})
endfunction()

add_ui_module(core)
add_ui_module(widgets SUBMODULES error_viewer matrix memory)
add_ui_module(widgets/matrix)
add_ui_module(widgets/error_viewer)
add_ui_module(widgets/memory)
foreach(pane inspector memory operands results timing kernel code verdict setup)
  add_ui_module(panes/${pane})
endforeach()
add_ui_module(diff)
add_ui_module(timeline)
add_ui_module(dialogs)
add_ui_module(window)

# resources/icons/blascope.png becomes :/icons/blascope.png. The engine holds the built-in kernels and the CUDA headers.
file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
list(FILTER resources EXCLUDE REGEX "/resources/(kernels|cuda-headers)/")
qt_add_resources(blascope_ui resources PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
