add_layer(machine NOT_HOT USES kb_problems)
target_include_directories(kb_machine PRIVATE ${GENERATED_DIR})
