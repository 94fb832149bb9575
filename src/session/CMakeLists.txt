add_layer(session USES kb_measure kb_records)
