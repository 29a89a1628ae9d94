#include "measure/heap_account.h"

#include <gtest/gtest.h>

namespace launchtune::test {
namespace {

TEST(HeapAccount, OnlyALeakAsksForAFreshHeap) {
  HeapAccount account(8 << 20);
  account.note(100000);
  EXPECT_FALSE(account.is_spent());

  account.start_afresh();
  account.note(2, 2 << 20);
  EXPECT_TRUE(account.is_spent());
  EXPECT_EQ(account.bytes_to_give(1ULL << 30), (128 << 20) + (8 << 20));
}

TEST(HeapAccount, ALargeHeapIsRenewedAsOftenAsASmallOne) {
  for (const std::int64_t own_bytes : {8 << 20, 1 << 30}) {
    HeapAccount account(own_bytes);
    account.note(1, 200'000);
    EXPECT_GT(account.bytes_to_give(8ULL << 30), own_bytes + 200 * 200'000);
    account.start_afresh();
    account.note(1, 4 << 20);  // no better an estimate than the first
    account.note(39);
    EXPECT_EQ(account.launches_left(), 1);
    account.note(1);
    EXPECT_TRUE(account.is_spent());
  }
}

}  // namespace
}  // namespace launchtune::test
