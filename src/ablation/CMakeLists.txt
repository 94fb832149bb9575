add_layer(ablation USES kb_session)
