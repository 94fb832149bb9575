#include <random>

#include "listing.h"

namespace kb {
namespace {

using Benchdnn = Listing;
using Models = Listing;

TEST_F(Benchdnn, OptionsHoldUntilResetAndListsMultiply) {
  EXPECT_THAT(import(R"(# 9x9:9x9
--dt=bf16,u8:s8:s32 --wtag=ab,ba
1x3:3x2_n"first layer*5"
--wtag=ab --cfg=f16f16f32 --attr-post-ops=,relu 4x6:6x5n"twice"  # once for each post-op
--reset 2x3x4x6:2x3x6x5
--ip --dir=FWD_I mb8ic4ih2oc24
--conv ic3ih8oc4kh3
)"),
              ElementsAre("1x2x3:NN bf16>bf16 *5", "1x2x3:NN u8>i32 *5", "1x2x3:NT bf16>bf16 *5",
                          "1x2x3:NT u8>i32 *5", "4x5x6:NN f16>f32 *2", "4x5x6:NN f32>f32 b6 *1",
                          "8x24x16:NT f32>f32 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: post-ops"));
  EXPECT_THAT(notices_, HasSubstr("conv (1)"));
  EXPECT_EQ(column("tag", {"--problems", "input"})[0], "first layer");
}

TEST_F(Benchdnn, ABackslashContinuesAWordButNotACommandsArguments) {
  for (const char* const file : {
           "--dt=f16,\\\n     bf16\n1x3:3x2\n",
           "--dt=f16, \\\r\n  # the second\r\n  bf16\r\n1x3:3x2\r\n",
           "--dt=f16 \\\n ,bf16 1x3:\\\n3x2",
           "./benchdnn --matmul \\\n --dt=f16,bf16\\\n --stag=ab \\\n 1x3:3x2 \\\n | tee",
       }) {
    EXPECT_THAT(import(file), ElementsAre("1x2x3:NN f16>f16 *1", "1x2x3:NN bf16>bf16 *1")) << file;
  }
  EXPECT_THAT(refusal_of("--dt=f16,\\\nbf16\n--batch=absent"), HasSubstr("line 3"));
}

TEST_F(Benchdnn, MeansTheSameWhereverItsLinesAreContinued) {
  const std::string line =
      "--matmul --dt=f16,u8:s8:s32,bf16 --attr-post-ops=,relu --strides=::,1x1:: 1x3:3x2 4x6:6x5 "
      "--ip --reset mb8ic4oc24";
  const Words expected = import(line);
  ASSERT_EQ(expected.size(), 7U);
  constexpr const char* kBreaks[] = {"", "", "\\\n ", " \\\n", " \\\r\n\t# a remark\n  "};
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::string file;
    for (const char c : line) {
      file += c;
      if (c == ' ' || c == ',') file += kBreaks[random() % std::size(kBreaks)];
    }
    EXPECT_EQ(import(file), expected) << file;
  }
}

TEST_F(Benchdnn, MatchFiltersByAPosixBasicExpressionUntilReset) {
  EXPECT_THAT(import(R"x(--dt=f16,bf16 --match=bf16.*\(a+b\|last\)
1x3:3x2_n"a+b" 2x3:3x2_n"aab" 3x3:3x2_n"last*4"
--reset 4x3:3x2)x"),
              ElementsAre("1x2x3:NN bf16>bf16 *1", "3x2x3:NN bf16>bf16 *4", "4x2x3:NN f32>f32 *1"));
  EXPECT_THAT(notices_, HasSubstr("skipped 7 calls: left out by --match"));
  EXPECT_THAT(refusal_of("--match=\\( 1x3:3x2"), HasSubstr("line 1: --match"));
}

TEST_F(Benchdnn, SparseAndHugeProblemsAreSkipped) {
  EXPECT_THAT(import("--encoding=csr+0.99::,:: 1x3:3x2\n--encoding=\n"
                     "1x4000000000:4000000000x1 99999x99999x1x1:99999x99999x1x1n\"a*2\"\n"
                     "2000000000x2000000000:2000000000x1 2000000000x2000000000:2000000000x1\n"),
              ElementsAre("1x2x3:NN f32>f32 *1"));
  EXPECT_THAT(notices_, HasSubstr("skipped 1 call: a sparse"));
  EXPECT_THAT(notices_, HasSubstr("skipped 5 calls: too large"));
}

TEST_F(Benchdnn, OperandsStayAsTheyAre) {
  const std::pair<const char*, const char*> cases[] = {
      {"--dt=u8:s8:s8 --wtag=any 4x6:6x5", "4x5x6:NN u8>i8 packed *1"},
      {"--dt=f8_e4m3 --attr-post-ops=sum:0.25 4x6:6x5", "4x5x6:NN f8e4m3>f8e4m3 beta0.25 *1"},
      {"--strides=8x1:1x16:7x1 4x6:6x5", "4x5x6:NT f32>f32 lda8 ldb16 ldc7 *1"},
      {"--strides=32x1x8:0x5x1: 3x4x4:3x4x5", "4x5x4:TN f32>f32 b3 lda8 bcastB *1"},
      {"--ip --dir=FWD_I --wtag=any mb4ic6oc5", "4x5x6:NT f32>f32 packed *1"},
      {"--wtag=acb --grouped=0:4:5+0+3+4:8 12x64:4x64x96", "12x96x64:NT f32>f32 g5+0+3+4 *1"},
      {"--grouped=0:4:decode 2x6:4x6x5", "2x5x6:NN f32>f32 g1+1+0+0 *1"},
      {"--grouped=0:3:hot.80 10x6:3x6x5", "10x5x6:NN f32>f32 g8+1+1 *1"},
  };
  for (const auto& [file, problem] : cases) {
    EXPECT_THAT(import(file), ElementsAre(problem));
    EXPECT_THAT(notices_, Not(HasSubstr("approximated"))) << file;
  }
  EXPECT_THAT(import("--grouped=0:2:balanced.3,0:2:1+1,0:3:1+1+3,1:2:3+3,0:2:x 5x6:2x6x5"),
              ElementsAre("5x5x6:NN f32>f32 g3+2 *1"));
  for (const char* const words : {"taken as even", "3 calls: sizes that do not fit", "divide K"}) {
    EXPECT_THAT(notices_, HasSubstr(words));
  }
}

TEST_F(Benchdnn, SizesMayHaveTheOlderNames) {
  EXPECT_THAT(import("--cfg=f32 m1n2k3 mb4m1n2k3n\"named*2\""),
              ElementsAre("1x2x3:NN f32>f32 *1", "1x2x3:NN f32>f32 b4 *2"));
  EXPECT_THAT(refusal_of("# gr\xF6\n1x3:3x2n\"gr\xF6\""), HasSubstr("line 2: the problem's name"));
}

TEST_F(Benchdnn, FilesNestRelativeToEachOther) {
  replace_file("sets/outer", "--batch=inner\n");
  replace_file("sets/inner", "1x3:3x2\n");
  EXPECT_THAT(import("--dt=bf16 --batch=sets/outer --dt=f16 --batch=sets/outer"),
              ElementsAre("1x2x3:NN bf16>bf16 *1", "1x2x3:NN f16>f16 *1"));
  EXPECT_THAT(refusal_of("\n--batch=absent"), HasSubstr("input, line 2: cannot read absent"));
}

TEST_F(Benchdnn, LoopsAndExplosionsAreRefused) {
  replace_file("sets/other", "1x3:3x2\n--batch=../input\n");
  EXPECT_THAT(refusal_of("--batch=sets/other"),
              HasSubstr("sets/other, line 2: --batch=../input loops"));
  for (int i = 0; i < 25; ++i) {
    replace_file(std::to_string(i) + "f", fmt::format("--batch={0}f --batch={0}f", i + 1));
  }
  replace_file("25f", "1x3:3x2");
  EXPECT_THAT(refusal({"--problems", "0f"}), HasSubstr("10000 in all"));
  std::string lists;
  for (int i = 0; i < 20; ++i) lists += fmt::format("--attr-{}=a,b,c ", i);
  EXPECT_THAT(refusal_of(lists + "1x3:3x2"), HasSubstr("multiply to more than the limit"));
  EXPECT_THAT(refusal_of("1x3:3x2n\"a*99999999999999999999\""), HasSubstr("must be from 1 to"));
}

std::string config(const std::string& more) {
  return R"({"hidden_size": 64, "intermediate_size": 200, "num_attention_heads": 8,
             "num_hidden_layers": 3, "vocab_size": 1000, )" +
         more + "}";
}

TEST_F(Models, GiveEachLinearLayerWithItsCountPerPass) {
  const std::string qwen = config(
      R"("model_type": "qwen3", "head_dim": 16, "num_key_value_heads": 2, "torch_dtype": "bfloat16")");
  EXPECT_THAT(import(qwen, {"--tokens", "7"}),
              ElementsAre("7x128x64:NT bf16>bf16 packed *3", "7x32x64:NT bf16>bf16 packed *6",
                          "7x64x128:NT bf16>bf16 packed *3", "7x200x64:NT bf16>bf16 packed *6",
                          "7x64x200:NT bf16>bf16 packed *3", "7x1000x64:NT bf16>bf16 packed *1"));
  EXPECT_EQ(import(qwen).size(), 12U);
  EXPECT_THAT(notices_, HasSubstr("1 and 512 tokens"));
  EXPECT_EQ(import(R"({"model_type": "wrapper", "text_config": )" + qwen + "}"), import(qwen));
}

TEST_F(Models, FollowTheirArchitecture) {
  const Words options = {"--tokens", "1", "--dtype", "i8"};
  EXPECT_THAT(import(config(R"("model_type": "llama", "head_dim": null)"), options),
              ElementsAre("1x64x64:NT i8>i8 packed *12", "1x200x64:NT i8>i8 packed *6",
                          "1x64x200:NT i8>i8 packed *3", "1x1000x64:NT i8>i8 packed *1"));
  EXPECT_THAT(import(config(R"("model_type": "phi3")"), options),
              ElementsAre("1x192x64:NT i8>i8 packed *3", "1x64x64:NT i8>i8 packed *3",
                          "1x400x64:NT i8>i8 packed *3", "1x64x200:NT i8>i8 packed *3",
                          "1x1000x64:NT i8>i8 packed *1"));
  EXPECT_EQ(import(config(R"("model_type": "phi")"), options)[1], "1x200x64:NT i8>i8 packed *3");
}

TEST_F(Models, HaveTheHeadOfTheirClass) {
  const auto last_layer = [&](const std::string& more) {
    return import(config(R"("model_type": "llama", "dtype": "float32", "architectures": )" + more),
                  {"--tokens", "1"})
        .back();
  };
  EXPECT_EQ(last_layer(R"(["LlamaForCausalLM"])"), "1x1000x64:NT f32>f32 packed *1");
  EXPECT_EQ(last_layer(R"(["LlamaModel"])"), "1x64x200:NT f32>f32 packed *3");
  EXPECT_THAT(notices_, HasSubstr("LlamaModel has no output head"));
  EXPECT_EQ(last_layer(R"(["LlamaForSequenceClassification"], "id2label": {"0": "reward"})"),
            "1x1x64:NT f32>f32 packed *1");
  EXPECT_EQ(last_layer(R"(["LlamaForTokenClassification"])"), "1x2x64:NT f32>f32 packed *1");
}

TEST_F(Models, TakeTheirArchitecturesDefaults) {
  const Words options = {"--tokens", "1", "--dtype", "i8"};
  EXPECT_THAT(import(R"({"model_type": "gemma3", "text_config":
                         {"hidden_size": 100, "intermediate_size": 300, "num_hidden_layers": 5}})",
                     options),
              ElementsAre("1x2048x100:NT i8>i8 packed *5", "1x1024x100:NT i8>i8 packed *10",
                          "1x100x2048:NT i8>i8 packed *5", "1x300x100:NT i8>i8 packed *10",
                          "1x100x300:NT i8>i8 packed *5", "1x262208x100:NT i8>i8 packed *1"));
  EXPECT_THAT(notices_, HasSubstr("head_dim is not stated, so it is gemma3_text's default of 256"));
  EXPECT_EQ(
      import(R"({"model_type": "llava", "text_config": {"model_type": "llama"}})", options)[0],
      "1x4096x4096:NT i8>i8 packed *128");
  // Null is not absent: it asks for as many as there are heads.
  EXPECT_EQ(import(config(R"("model_type": "starcoder2")"), options)[1],
            "1x16x64:NT i8>i8 packed *6");
  EXPECT_EQ(import(config(R"("model_type": "smollm3", "num_key_value_heads": null)"), options)[0],
            "1x64x64:NT i8>i8 packed *12");
}

TEST_F(Models, ThatCannotBeDerivedAreRefusedByName) {
  EXPECT_THAT(refusal_of(config(R"("model_type": "mixtral", "num_local_experts": 8)")),
              HasSubstr("'mixtral'"));
  EXPECT_THAT(refusal_of(config(R"("model_type": "t5")")), HasSubstr("'t5'"));
  EXPECT_THAT(refusal_of(config(R"("model_type": "llama", "head_dim": 1e18)")),
              HasSubstr("head_dim must be"));
  EXPECT_THAT(refusal_of("{\"model_type\": \"llama\",\n oops}"), HasSubstr("line 2"));
}

}  // namespace
}  // namespace kb
