add_layer(analysis USES kb_records)
