add_layer(records USES kb_machine)
