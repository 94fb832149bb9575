add_suite(cli kb_backends)
