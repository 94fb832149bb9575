add_layer(machine USES kb_problems)
