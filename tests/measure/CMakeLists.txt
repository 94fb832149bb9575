add_suite(measure kb_measure)
add_dependencies(measure_tests faulty_cblas)
