add_suite(cli)
