add_layer(machine NOT_HOT USES kb_problems kb_runtime)
