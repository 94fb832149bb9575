add_layer(sweep NOT_HOT USES kb_session kb_analysis)
