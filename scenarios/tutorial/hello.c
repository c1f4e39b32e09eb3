#include <tpu.h>

int main(void) {
  printf("chip %ld core %ld has %ld MXUs of %ld x %ld\n", tpu_chip_id(), tpu_core_id(),
         tpu_mxu_count(), tpu_mxu_rows(), tpu_mxu_cols());
  return 0;
}
