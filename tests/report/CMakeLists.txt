add_suite(report kb_analysis)
