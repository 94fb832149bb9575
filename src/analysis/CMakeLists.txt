add_layer(analysis USES kb_history)
add_subdirectory(report)
