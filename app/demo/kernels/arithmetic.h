#pragma once

// The demo's kernels, for the host and the GPU alike. Each computes one independent item, so a device may run the items
// in any order. The buffers are a node's inputs, then its weights; operators.cpp gives the shapes and what an item is.

#include <cstdint>
#include <math.h> // NOLINT(modernize-deprecated-headers): these names are the same on every device

#ifdef __CUDACC__
#define TENURE_DEVICE_FUNCTION __device__ inline
#else
#define TENURE_DEVICE_FUNCTION inline
#endif
#define TENURE_KERNEL TENURE_DEVICE_FUNCTION void

// NOLINTBEGIN(modernize-avoid-c-arrays): device code has no std::array
namespace tenure::demo {

/// Every width in the demo is a multiple of this.
constexpr int kTile = 16;
constexpr int kHeadWidth = 64;

struct KernelArguments {
    float* in[5];
    float* out;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t inner;
    float scale;
};

namespace kernel {

using Item = std::int64_t;

TENURE_DEVICE_FUNCTION Item indexAt(const float* buffer, Item at) {
    return reinterpret_cast<const std::int32_t*>(buffer)[at];
}

/// Uniform in plus or minus `scale`, from a hash of the position and the seed in `inner`.
TENURE_KERNEL random(const KernelArguments& a, Item tile) {
    for (Item at = tile * kTile; at < (tile + 1) * kTile; ++at) {
        auto bits = (static_cast<std::uint32_t>(at) * 0x9E3779B1U) + static_cast<std::uint32_t>(a.inner);
        bits = (bits ^ (bits >> 16)) * 0x7FEB352DU;
        bits = (bits ^ (bits >> 15)) * 0x846CA68BU;
        a.out[at] = a.scale * ((static_cast<float>(static_cast<std::int32_t>(bits >> 8)) / (1 << 23)) - 1);
    }
}

TENURE_KERNEL embedding(const KernelArguments& a, Item row) {
    const float* source = a.in[1] + (indexAt(a.in[0], row) * a.columns);
    for (Item c = 0; c < a.columns; ++c) a.out[(row * a.columns) + c] = source[c];
}

TENURE_KERNEL embedding_grad(const KernelArguments& a, Item tile) {
    float* out = a.out + (tile * kTile);
    for (Item row = 0; row < a.rows; ++row) {
        for (int c = 0; c < kTile; ++c) out[(row * a.columns) + c] = 0;
    }
    for (Item token = 0; token < a.inner; ++token) {
        float* target = out + (indexAt(a.in[0], token) * a.columns);
        for (int c = 0; c < kTile; ++c) target[c] += a.in[1][(token * a.columns) + (tile * kTile) + c];
    }
}

/// One tile of a row of the product. The left matrix is read at the given strides.
TENURE_KERNEL productTile(const KernelArguments& a, Item item, Item rowStride, Item innerStride) {
    const Item tiles = a.columns / kTile;
    const float* left = a.in[0] + (item / tiles * rowStride);
    const float* right = a.in[1] + (item % tiles * kTile);
    float sums[kTile] = {};
    for (Item k = 0; k < a.inner; ++k) {
        for (int c = 0; c < kTile; ++c) sums[c] += left[k * innerStride] * right[(k * a.columns) + c];
    }
    for (int c = 0; c < kTile; ++c) a.out[(item * kTile) + c] = sums[c];
}

TENURE_KERNEL matmul(const KernelArguments& a, Item item) {
    productTile(a, item, a.inner, 1);
}

TENURE_KERNEL matmul_tn(const KernelArguments& a, Item item) {
    productTile(a, item, 1, a.rows);
}

TENURE_KERNEL transpose(const KernelArguments& a, Item row) {
    for (Item c = 0; c < a.columns; ++c) a.out[(row * a.columns) + c] = a.in[0][(c * a.rows) + row];
}

TENURE_KERNEL add(const KernelArguments& a, Item row) {
    for (Item at = row * a.columns; at < (row + 1) * a.columns; ++at) a.out[at] = a.in[0][at] + a.in[1][at];
}

/// Squareplus is a smooth ReLU that needs only a square root.
TENURE_KERNEL bias_squareplus(const KernelArguments& a, Item row) {
    for (Item c = 0; c < a.columns; ++c) {
        const float x = a.in[0][(row * a.columns) + c] + a.in[1][c];
        a.out[(row * a.columns) + c] = (x + sqrtf((x * x) + 0.25F)) / 2;
    }
}

TENURE_KERNEL squareplus_grad(const KernelArguments& a, Item row) {
    for (Item c = 0; c < a.columns; ++c) {
        const Item at = (row * a.columns) + c;
        const float x = a.in[1][at] + a.in[2][c];
        a.out[at] = a.in[0][at] * (1 + (x / sqrtf((x * x) + 0.25F))) / 2;
    }
}

TENURE_KERNEL layer_norm(const KernelArguments& a, Item row) {
    const float* x = a.in[0] + (row * a.columns);
    const auto count = static_cast<float>(a.columns);
    float mean = 0;
    float variance = 0;
    for (Item c = 0; c < a.columns; ++c) mean += x[c] / count;
    for (Item c = 0; c < a.columns; ++c) variance += (x[c] - mean) * (x[c] - mean) / count;
    const float scale = 1 / sqrtf(variance + 1e-5F);
    for (Item c = 0; c < a.columns; ++c) a.out[(row * a.columns) + c] = (x[c] - mean) * scale;
}

/// Causal attention of queries on `inner` cached keys and values (buffers 3 and 4), then on their own (1 and 2).
TENURE_KERNEL attention(const KernelArguments& a, Item row) {
    const float* query = a.in[0] + (row * kHeadWidth);
    float mixed[kHeadWidth] = {};
    float highest = -1e30F;
    float total = 0;
    for (Item position = -a.inner; position <= row; ++position) {
        const Item at = (position < 0 ? position + a.inner : position) * kHeadWidth;
        const float* key = a.in[position < 0 ? 3 : 1] + at;
        const float* value = a.in[position < 0 ? 4 : 2] + at;
        float score = 0;
        for (int c = 0; c < kHeadWidth; ++c) score += query[c] * key[c];
        score /= sqrtf(kHeadWidth);
        const float kept = score > highest ? expf(highest - score) : 1;
        const float weight = score > highest ? 1 : expf(score - highest);
        highest = score > highest ? score : highest;
        total = (total * kept) + weight;
        for (int c = 0; c < kHeadWidth; ++c) mixed[c] = (mixed[c] * kept) + (weight * value[c]);
    }
    for (int c = 0; c < kHeadWidth; ++c) a.out[(row * kHeadWidth) + c] = mixed[c] / total;
}

TENURE_KERNEL column_sum(const KernelArguments& a, Item tile) {
    float sums[kTile] = {};
    for (Item row = 0; row < a.inner; ++row) {
        for (int c = 0; c < kTile; ++c) sums[c] += a.in[0][(row * a.columns) + (tile * kTile) + c];
    }
    for (int c = 0; c < kTile; ++c) a.out[(tile * kTile) + c] = sums[c];
}

TENURE_KERNEL mean_pool(const KernelArguments& a, Item tile) {
    column_sum(a, tile);
    for (int c = 0; c < kTile; ++c) a.out[(tile * kTile) + c] /= static_cast<float>(a.inner);
}

TENURE_KERNEL softmax(const KernelArguments& a, Item row) {
    const float* x = a.in[0] + (row * a.columns);
    float* out = a.out + (row * a.columns);
    float highest = x[0];
    float total = 0;
    for (Item c = 1; c < a.columns; ++c) highest = x[c] > highest ? x[c] : highest;
    for (Item c = 0; c < a.columns; ++c) out[c] = expf(x[c] - highest);
    for (Item c = 0; c < a.columns; ++c) total += out[c];
    for (Item c = 0; c < a.columns; ++c) out[c] /= total;
}

/// Each row's loss, from probabilities and labels.
TENURE_KERNEL cross_entropy(const KernelArguments& a, Item row) {
    a.out[row] = -logf(a.in[0][(row * a.inner) + indexAt(a.in[1], row)] + 1e-30F);
}

/// The gradient of the mean loss by the logits, from probabilities and labels.
TENURE_KERNEL cross_entropy_grad(const KernelArguments& a, Item row) {
    for (Item c = 0; c < a.columns; ++c) {
        const float wanted = c == indexAt(a.in[1], row) ? 1 : 0;
        a.out[(row * a.columns) + c] = (a.in[0][(row * a.columns) + c] - wanted) / static_cast<float>(a.rows);
    }
}

/// Updates the weights and both moments in place. `scale` is the learning rate, corrected for the moments' bias.
TENURE_KERNEL adam_step(const KernelArguments& a, Item tile) {
    for (Item at = tile * kTile; at < (tile + 1) * kTile; ++at) {
        const float gradient = a.in[0][at];
        // The floors keep the moments of rarely seen tokens from decaying into slow subnormal numbers.
        const float first = (0.9F * a.in[2][at]) + (0.1F * gradient) + 1e-20F;
        const float second = (0.999F * a.in[3][at]) + (0.001F * gradient * gradient) + 1e-30F;
        a.in[2][at] = first;
        a.in[3][at] = second;
        a.in[1][at] -= a.scale * first / (sqrtf(second) + 1e-8F);
    }
}

} // namespace kernel
} // namespace tenure::demo
// NOLINTEND(modernize-avoid-c-arrays)
