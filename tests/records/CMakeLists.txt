add_suite(records kb_analysis)
