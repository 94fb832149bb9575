add_layer(problems USES kb_support nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
