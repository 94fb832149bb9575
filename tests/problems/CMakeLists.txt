add_suite(problems kb_problems)
