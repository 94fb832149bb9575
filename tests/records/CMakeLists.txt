add_suite(records kb_analysis kb_session)
