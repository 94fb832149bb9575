add_suite(backends kb_backends)
