add_layer(analysis USES kb_records)
add_subdirectory(report)
