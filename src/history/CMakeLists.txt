add_layer(history NOT_HOT USES kb_records)
