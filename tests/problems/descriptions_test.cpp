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
              ElementsAre("1x2x3:NN bf16>bf16 *5", "1x2x3:NN i8>i32 *5", "1x2x3:NT bf16>bf16 *5",
                          "1x2x3:NT i8>i32 *5", "4x5x6:NN f16>f32 *2", "4x5x6:NN f32>f32 b6 *1",
                          "8x24x16:NT f32>f32 *1"));
  EXPECT_THAT(notices_, HasSubstr("in 1 call: post-ops"));
  EXPECT_THAT(notices_, HasSubstr("conv (1)"));
  EXPECT_EQ(column("tag", {"--problems", "input"})[0], "first layer");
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
              ElementsAre("7x128x64:NT bf16>bf16 *3", "7x32x64:NT bf16>bf16 *6",
                          "7x64x128:NT bf16>bf16 *3", "7x200x64:NT bf16>bf16 *6",
                          "7x64x200:NT bf16>bf16 *3", "7x1000x64:NT bf16>bf16 *1"));
  EXPECT_EQ(import(qwen).size(), 12U);
  EXPECT_THAT(notices_, HasSubstr("1 and 512 tokens"));
  EXPECT_EQ(import(R"({"model_type": "wrapper", "text_config": )" + qwen + "}"), import(qwen));
}

TEST_F(Models, FollowTheirArchitecture) {
  const Words options = {"--tokens", "1", "--dtype", "i8"};
  EXPECT_THAT(import(config(R"("model_type": "llama", "head_dim": null)"), options),
              ElementsAre("1x64x64:NT i8>i8 *12", "1x200x64:NT i8>i8 *6", "1x64x200:NT i8>i8 *3",
                          "1x1000x64:NT i8>i8 *1"));
  EXPECT_THAT(import(config(R"("model_type": "phi3")"), options),
              ElementsAre("1x192x64:NT i8>i8 *3", "1x64x64:NT i8>i8 *3", "1x400x64:NT i8>i8 *3",
                          "1x64x200:NT i8>i8 *3", "1x1000x64:NT i8>i8 *1"));
  EXPECT_EQ(import(config(R"("model_type": "phi")"), options)[1], "1x200x64:NT i8>i8 *3");
}

TEST_F(Models, ThatCannotBeDerivedAreRefusedByName) {
  EXPECT_THAT(refusal_of(config(R"("model_type": "mixtral", "num_local_experts": 8)")),
              HasSubstr("'mixtral'"));
  EXPECT_THAT(refusal_of(config(R"("model_type": "t5")")), HasSubstr("'t5'"));
  EXPECT_THAT(refusal_of(config(R"("model_type": "gemma2")")), HasSubstr("head_dim is missing"));
  EXPECT_THAT(refusal_of(config(R"("model_type": "llama", "head_dim": 1e18)")),
              HasSubstr("head_dim must be"));
  EXPECT_THAT(refusal_of("{\"model_type\": \"llama\",\n oops}"), HasSubstr("line 2"));
}

}  // namespace
}  // namespace kb
