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
  EXPECT_EQ(account.bytes_to_give(8ULL << 30), (1 << 30) + (8 << 20));
  account.start_afresh();
  account.note(500);
  EXPECT_FALSE(account.is_spent());
  account.note(20);
  EXPECT_TRUE(account.is_spent());
}

}  // namespace
}  // namespace launchtune::test
