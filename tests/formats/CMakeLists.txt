add_suite(formats kb_problems)
