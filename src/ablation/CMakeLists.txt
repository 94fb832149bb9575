add_layer(ablation NOT_HOT USES kb_session)
