add_layer(session NOT_HOT USES kb_measure kb_records)
