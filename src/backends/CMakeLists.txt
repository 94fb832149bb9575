add_layer(backends USES kb_machine)
