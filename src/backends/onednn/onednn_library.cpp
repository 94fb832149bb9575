#include "backends/onednn/onednn_library.h"

#include <algorithm>
#include <iterator>

#include "support/hash.h"

namespace kb {
namespace {

struct OnednnVersion {
  int major, minor, patch;
  const char* commit;
  unsigned cpu_runtime;
};

constexpr unsigned kIsaAvx2 = 0x7, kIsaAvx512 = 0x27;

Library load_onednn(const std::string& name) {
  if (name.empty()) {
    return {library_files("dnnl"),
            "cannot find oneDNN: install it (Debian: libdnnl-dev), or give its file or folder as "
            "onednn:lib=PATH"};
  }
  const std::string if_missing = fmt::format("cannot find oneDNN at {}", name);
  if (std::error_code ignored; !std::filesystem::is_directory(name, ignored)) {
    return {{std::filesystem::absolute(name), name}, if_missing};
  }
  std::vector<std::string> files;
  for (const char* below : {"", "lib", "lib64"}) {
    std::ranges::move(library_files("dnnl", std::filesystem::absolute(name) / below),
                      std::back_inserter(files));
  }
  return {files, if_missing};
}

// Of oneDNN's own length.
std::array<int64_t, 12> onednn_dims(bool batched, int64_t batch, int64_t rows, int64_t columns) {
  if (batched) return {batch, rows, columns};
  return {rows, columns};
}

// Version 2 fills descriptors in the caller's memory. The largest that we use takes 2800 bytes.
OnednnLibrary::Handle descriptor_space() { return std::make_shared<std::array<int64_t, 1024>>(); }

}  // namespace

template <class Result, class... Arguments>
Result OnednnLibrary::invoke(const char* function, Arguments... arguments) const {
  return library_.require<Result(Arguments...)>(function)(arguments...);
}

template <class... Arguments>
void OnednnLibrary::call(const char* function, Arguments... arguments) const {
  check(invoke<int>(function, arguments...), function);
}

template <class... Arguments>
OnednnLibrary::Handle OnednnLibrary::create(const char* function, const char* destructor,
                                            Arguments... arguments) const {
  void* object = nullptr;
  call(function, &object, arguments...);
  return own(object, destructor);
}

OnednnLibrary::Handle OnednnLibrary::own(void* object, const char* destructor) const {
  return {object, library_.require<int(void*)>(destructor)};
}

void OnednnLibrary::check(int status, const char* function) const {
  if (status == 0) return;
  throw Error("oneDNN's {} failed: {}", function, invoke<const char*>("dnnl_status2str", status));
}

OnednnLibrary::OnednnLibrary(const std::string& name) : library_(load_onednn(name)) {
  const OnednnVersion& version = *invoke<const OnednnVersion*>("dnnl_version");
  version_ = fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
  is_version_2_ = version.major == 2;
  has_fp8_ = !is_version_2_ && version.minor >= 4;
  cpu_runtime_ = version.cpu_runtime;
  if (is_version_2_ ? version.minor < 6 : version.major != 3) {
    throw Error("{} is oneDNN {}, and this kernel-bench takes 2.6 to 3.x", library_.path(),
                version_);
  }
  constexpr int kCpu = 1;
  engine_ = create("dnnl_engine_create", "dnnl_engine_destroy", kCpu, size_t{0});
  set_data_handle_ = library_.require<int(void*, const void*)>("dnnl_memory_set_data_handle");
  execute_ = library_.require<int(void*, void*, int, const Argument*)>("dnnl_primitive_execute");
  wait_ = library_.require<int(void*)>("dnnl_stream_wait");
}

BackendFacts OnednnLibrary::describe() const {
  BackendFacts facts = library_.describe();
  facts.details["version"] = "oneDNN " + version_;
  facts.details["isa"] = invoke<const char*>("dnnl_cpu_isa2str", isa());
  facts.code_hash = hash_text(hash_file(library_.path()) + facts.details["isa"]);

  // Without a pool of its user's, a thread-pool build is sequential too. TBB follows the affinity.
  constexpr unsigned kSequential = 1, kOpenMp = 2, kThreadPool = 8;
  if (cpu_runtime_ == kSequential || cpu_runtime_ == kThreadPool) facts.details["threads"] = "1";
  auto* const threads = library_.find<int()>("omp_get_max_threads");
  if (cpu_runtime_ == kOpenMp && threads != nullptr) {
    facts.details["threads"] = std::to_string(threads());
  }
  return facts;
}

unsigned OnednnLibrary::isa() const { return invoke<unsigned>("dnnl_get_effective_cpu_isa"); }

bool OnednnLibrary::has_exact_int8() const {
#ifdef __x86_64__
  return isa() > kIsaAvx2 && isa() != kIsaAvx512;
#else
  return true;
#endif
}

bool OnednnLibrary::is_version_2_on_plain_avx512() const {
  return is_version_2_ && isa() == kIsaAvx512;
}

void OnednnLibrary::set_threads(int threads) const {
  if (auto* const set = library_.find<void(int)>("omp_set_num_threads")) set(threads);
}

int OnednnLibrary::type_code(Dtype dtype) const {
  constexpr Dtype kFromOne[] = {Dtype::f16, Dtype::bf16, Dtype::f32,
                                Dtype::i32, Dtype::i8,   Dtype::u8};
  const auto* const found = std::ranges::find(kFromOne, dtype);
  if (found != std::end(kFromOne)) return 1 + static_cast<int>(found - kFromOne);
  if (has_fp8_ && dtype == Dtype::f8e5m2) return 9;
  if (has_fp8_ && dtype == Dtype::f8e4m3) return 10;
  throw Unsupported("oneDNN {} has no {} matmul for CPUs", version_, name_of(dtype));
}

OnednnLibrary::Handle OnednnLibrary::memory_desc(const View& view, bool batched) const {
  const auto dims = onednn_dims(batched, view.matrices, view.rows, view.columns);
  const auto strides = onednn_dims(batched, view.stored_rows() * view.leading_dimension(),
                                   view.row_stride(), view.column_stride());
  const int rank = batched ? 3 : 2, type = type_code(view.format.type);
  if (!is_version_2_) {
    return create("dnnl_memory_desc_create_with_strides", "dnnl_memory_desc_destroy", rank,
                  dims.data(), type, strides.data());
  }
  Handle desc = descriptor_space();
  call("dnnl_memory_desc_init_by_strides", desc.get(), rank, dims.data(), type, strides.data());
  return desc;
}

OnednnLibrary::Handle OnednnLibrary::memory_desc_in_any_layout(const View& view,
                                                               bool batched) const {
  constexpr int kAny = 1;
  const auto dims = onednn_dims(batched, view.matrices, view.rows, view.columns);
  const int rank = batched ? 3 : 2, type = type_code(view.format.type);
  if (!is_version_2_) {
    return create("dnnl_memory_desc_create_with_tag", "dnnl_memory_desc_destroy", rank, dims.data(),
                  type, kAny);
  }
  Handle desc = descriptor_space();
  call("dnnl_memory_desc_init_by_tag", desc.get(), rank, dims.data(), type, kAny);
  return desc;
}

OnednnLibrary::Handle OnednnLibrary::scale_desc() const {
  const int64_t ones[12] = {1};
  return create("dnnl_memory_desc_create_with_strides", "dnnl_memory_desc_destroy", /*rank=*/1,
                ones, type_code(Dtype::f32), ones);
}

int64_t OnednnLibrary::bytes_of(const Handle& desc) const {
  return invoke<int64_t>("dnnl_memory_desc_get_size", desc.get());
}

OnednnLibrary::Handle OnednnLibrary::memory(const Handle& desc, void* data) const {
  return create("dnnl_memory_create", "dnnl_memory_destroy", desc.get(), engine_.get(), data);
}

void OnednnLibrary::bind(const Handle& memory, const void* data) const {
  check(set_data_handle_(memory.get(), data), "dnnl_memory_set_data_handle");
}

OnednnLibrary::Handle OnednnLibrary::post_ops() const {
  return create("dnnl_post_ops_create", "dnnl_post_ops_destroy");
}

void OnednnLibrary::append_eltwise(const Handle& post_ops, Eltwise function, float alpha,
                                   float beta) const {
  constexpr int kInVersion2[] = {0x1f, 0x5f, 0x7f, 0x20, 0x30};
  constexpr int kInVersion3[] = {0x20, 0x24, 0x26, 0x30, 0x31};
  const int index = static_cast<int>(function);
  const char* const append = "dnnl_post_ops_append_eltwise";
  if (is_version_2_) return call(append, post_ops.get(), 1.0F, kInVersion2[index], alpha, beta);
  call(append, post_ops.get(), kInVersion3[index], alpha, beta);
}

void OnednnLibrary::append_sum(const Handle& post_ops, float beta) const {
  constexpr int kZeroPoint = 0, kTypeOfC = 0;
  call(is_version_2_ ? "dnnl_post_ops_append_sum_v3" : "dnnl_post_ops_append_sum", post_ops.get(),
       beta, kZeroPoint, kTypeOfC);
}

std::array<int, 2> OnednnLibrary::append_add(const Handle& post_ops,
                                             const Handle& addend_desc) const {
  constexpr int kBinaryAdd = 0x1fff0, kSecondSource = 2;
  call("dnnl_post_ops_append_binary", post_ops.get(), kBinaryAdd, addend_desc.get());
  // The numbering doubled within version 3. A primitive ignores the roles that it does not use.
  const int position = invoke<int>("dnnl_post_ops_len", post_ops.get());
  return {position << 14 | kSecondSource, position << 15 | kSecondSource};
}

OnednnLibrary::Matmul OnednnLibrary::matmul(const Handle& a, const Handle& b, const Handle& bias,
                                            const Handle& c, float alpha,
                                            const Handle& post_ops) const {
  constexpr int kUsersScratchpad = 1, kStrict = 0;
  const Handle attributes = create("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
  call("dnnl_primitive_attr_set_scratchpad_mode", attributes.get(), kUsersScratchpad);
  call("dnnl_primitive_attr_set_fpmath_mode", attributes.get(),
       kStrict);  // Variables can lower it.
  call("dnnl_primitive_attr_set_post_ops", attributes.get(), post_ops.get());
  constexpr int kOneForAll = 0;
  if (alpha != 1 && is_version_2_) {
    call("dnnl_primitive_attr_set_output_scales", attributes.get(), int64_t{1}, kOneForAll, &alpha);
  } else if (alpha != 1) {
    call("dnnl_primitive_attr_set_scales_mask", attributes.get(), int{kB}, kOneForAll);
  }

  void* created = nullptr;
  int status = 0;
  if (is_version_2_) {
    const Handle operation = descriptor_space();
    call("dnnl_matmul_desc_init", operation.get(), a.get(), b.get(), bias.get(), c.get());
    status = invoke<int>("dnnl_primitive_desc_create", &created, operation.get(), attributes.get(),
                         engine_.get(), static_cast<void*>(nullptr));
  } else {
    status = invoke<int>("dnnl_matmul_primitive_desc_create", &created, engine_.get(), a.get(),
                         b.get(), bias.get(), c.get(), attributes.get());
  }
  constexpr int kUnimplemented = 3;
  if (status == kUnimplemented) return {};
  check(status, "choice of a matmul");
  const Handle plan = own(created, "dnnl_primitive_desc_destroy");

  constexpr int kQueryImplementation = 8, kQueryB = 0x83, kQueryScratchpad = 0x88;
  const char* implementation = nullptr;
  call("dnnl_primitive_desc_query", plan.get(), kQueryImplementation, 0, &implementation);
  const auto desc = [&](int query) {
    return Handle(plan, invoke<void*>("dnnl_primitive_desc_query_md", plan.get(), query, 0));
  };
  return {create("dnnl_primitive_create", "dnnl_primitive_destroy", plan.get()), implementation,
          desc(kQueryB), desc(kQueryScratchpad)};
}

void OnednnLibrary::reorder(const Handle& from_desc, const void* from, const Handle& to_desc,
                            void* to) const {
  // Its cache of primitives makes all but the first of these cheap.
  const Handle plan =
      create("dnnl_reorder_primitive_desc_create", "dnnl_primitive_desc_destroy", from_desc.get(),
             engine_.get(), to_desc.get(), engine_.get(), static_cast<void*>(nullptr));
  const Handle source = memory(from_desc, const_cast<void*>(from)), target = memory(to_desc, to);
  const Argument arguments[] = {{kA, source.get()}, {kC, target.get()}};
  execute(create("dnnl_primitive_create", "dnnl_primitive_destroy", plan.get()), stream(),
          arguments);
}

OnednnLibrary::Handle OnednnLibrary::stream() const {
  constexpr unsigned kInOrder = 1;
  return create("dnnl_stream_create", "dnnl_stream_destroy", engine_.get(), kInOrder);
}

void OnednnLibrary::execute(const Handle& primitive, const Handle& stream,
                            std::span<const Argument> arguments) const {
  check(
      execute_(primitive.get(), stream.get(), static_cast<int>(arguments.size()), arguments.data()),
      "dnnl_primitive_execute");
  check(wait_(stream.get()), "dnnl_stream_wait");
}

}  // namespace kb
