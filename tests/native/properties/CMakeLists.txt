# A program of its own, with no library but the kernels', so that it also builds for other
# architectures and under sanitizers, and runs under qemu.
add_executable(native_properties main.cpp reference.cpp trial.cpp)
target_link_libraries(native_properties PRIVATE kb_native_engine)
target_compile_options(native_properties PRIVATE -O1)
add_test(NAME NativeKernels.MatchAPlainLoop COMMAND native_properties)
