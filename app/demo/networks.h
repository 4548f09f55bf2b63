#pragma once

#include "model.h"

namespace tenure::demo {

/// Every network takes token ids below this.
inline constexpr std::int32_t kVocabulary = 8192;
inline constexpr std::int32_t kTags = 16;
inline constexpr std::int64_t kRankerCandidates = 256;

/// A two-layer transformer. "prompt" also gives keys and values; "reply" takes them after its tokens.
[[nodiscard]] Blueprint chatNetwork();
/// A one-layer transformer, pooled. Its graph is "summarise".
[[nodiscard]] Blueprint summariserNetwork();
/// A perceptron over a fixed number of candidates. Its graph, "score", is captured.
[[nodiscard]] Blueprint rankerNetwork();

/// A perceptron that tags tokens. "train" takes tokens and tags, answers with each token's loss, and sets the gradient
/// of weight i under key i of an environ; "update" applies them with Adam.
[[nodiscard]] Blueprint taggerNetwork();
/// The tagger's first weights are trained; the rest are Adam's moments.
inline constexpr std::size_t kTaggerParameters = 6;

} // namespace tenure::demo
