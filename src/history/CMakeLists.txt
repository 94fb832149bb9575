add_layer(history USES kb_records)
