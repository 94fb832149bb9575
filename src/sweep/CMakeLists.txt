add_layer(sweep USES kb_session kb_analysis)
