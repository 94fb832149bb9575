add_layer(records USES kb_machine nlohmann_json::nlohmann_json)
