// A 2D convolution as matrix products, with no im2col copy. For one tap of the filter, the pixels
// that it meets are a strided view of the padded image, which an MXU reads in place. Each MXU of
// each core takes whole images.

#include <tpu.h>

#ifndef STRIDE
#define STRIDE 1
#endif

enum { kImages = 10, kHeight = 14, kWidth = 18, kChannels = 144, kFeatures = 136 };
enum { kTaps = 3, kPadding = 1 };
enum { kPaddedHeight = kHeight + 2 * kPadding, kPaddedWidth = kWidth + 2 * kPadding };
enum {
  kOutHeight = (kPaddedHeight - kTaps) / STRIDE + 1,
  kOutWidth = (kPaddedWidth - kTaps) / STRIDE + 1,
};

TPU_ARGUMENT(x, TPU_BF16, kImages, kHeight, kWidth, kChannels);
TPU_ARGUMENT(w, TPU_BF16, kTaps, kTaps, kChannels, kFeatures);
TPU_RESULT(y, TPU_F32, kImages, kOutHeight, kOutWidth, kFeatures);

enum {
  kPixelBytes = 2 * kChannels,
  kLineBytes = kWidth * kPixelBytes,
  kPaddedLineBytes = kPaddedWidth * kPixelBytes,
  kTapBytes = 2 * kChannels * kFeatures,
  kOutBytes = 4 * kOutHeight * kOutWidth * kFeatures,
};
enum { kQueue = TPU_DMA(0), kMaxMxus = 16 };

// Semaphores. Every MXU has its own kLoaded and kComputed.
enum { kDrained = 1, kLoaded, kComputed = kLoaded + kMaxMxus };

static tpu_address weights, padded[kMaxMxus], out[kMaxMxus];

// The copy writes the border of zeros too. Its source is where the border's corner would be.
static void load(long mxu, long image) {
  tpu_dma(kQueue, .source = x + (image * kHeight - kPadding) * kLineBytes - kPadding * kPixelBytes,
          .destination = padded[mxu], .row_bytes = kPixelBytes, .rank = 2,
          .count = {kPaddedWidth, kPaddedHeight}, .pad_before = {kPadding, kPadding},
          .pad_after = {kPadding, kPadding}, .source_stride = {kPixelBytes, kLineBytes},
          .destination_stride = {kPixelBytes, kPaddedLineBytes});
  // This also follows the earlier copies of the queue: the weights, and the last store of `out`.
  tpu_signal(kQueue, kLoaded + mxu, 1);
}

static void convolve(long mxu) {
  tpu_wait(TPU_MXU(mxu), kLoaded + mxu, 1);
  for (long tap = 0; tap < kTaps * kTaps; ++tap) {
    tpu_gemm(TPU_MXU(mxu), .acc = out[mxu], .acc_pitch = 4 * kFeatures,
             .lhs = padded[mxu] + tap / kTaps * kPaddedLineBytes + tap % kTaps * kPixelBytes,
             .lhs_pitch = STRIDE * kPixelBytes, .lhs_group_rows = kOutWidth,
             .lhs_group_pitch = STRIDE * kPaddedLineBytes, .lhs_type = TPU_BF16,
             .rhs = weights + tap * kTapBytes, .rhs_pitch = 2 * kFeatures, .rhs_type = TPU_BF16,
             .m = kOutHeight * kOutWidth, .k = kChannels, .n = kFeatures, .accumulate = tap > 0);
  }
  tpu_signal(TPU_MXU(mxu), kComputed + mxu, 1);
}

static void store(long mxu, long image) {
  tpu_wait(kQueue, kComputed + mxu, 1);
  tpu_dma(kQueue, .source = out[mxu], .destination = y + image * kOutBytes, .row_bytes = kOutBytes);
}

int main(void) {
  const long mxus = tpu_mxu_count();
  weights = tpu_vmem_alloc(kTaps * kTaps * kTapBytes);
  for (long mxu = 0; mxu < mxus; ++mxu) {
    padded[mxu] = tpu_vmem_alloc(kPaddedHeight * kPaddedLineBytes);
    out[mxu] = tpu_vmem_alloc(kOutBytes);
  }
  tpu_dma(kQueue, .source = w, .destination = weights, .row_bytes = kTaps * kTaps * kTapBytes);

  for (long first = tpu_core_id() * mxus; first < kImages; first += tpu_core_count() * mxus) {
    const long images = tpu_min(kImages - first, mxus);
    for (long mxu = 0; mxu < images; ++mxu) load(mxu, first + mxu);
    for (long mxu = 0; mxu < images; ++mxu) convolve(mxu);
    for (long mxu = 0; mxu < images; ++mxu) store(mxu, first + mxu);
  }
  tpu_drain(kQueue, kDrained);
  return 0;
}
