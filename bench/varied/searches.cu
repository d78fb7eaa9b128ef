// Loads that wait for each other: a linked list, a binary search and a hash table.
#define WORKLOAD_NAME "searches"
#include "elementwise.h"

BOTH int walk_list_at(int i, const int* next, int steps) {
  int at = i * 509;
  for (int step = 0; step < steps; ++step) at = next[at];
  return at;
}
ELEMENTWISE(walk_list)

BOTH int binary_search_at(int i, const int* sorted, int count) {
  const int key = scrambled(i) % (4 * count);
  int low = 0, high = count;
  while (low < high) {
    const int middle = (low + high) / 2;
    sorted[middle] < key ? low = middle + 1 : high = middle;
  }
  return low;
}
ELEMENTWISE(binary_search)

BOTH int probe_table_at(int i, const int* slots, int mask) {
  int probes = 1;
  for (int slot = scrambled(i) & mask; slots[slot] != 0; slot = (slot + 1) & mask) ++probes;
  return probes;
}
ELEMENTWISE(probe_table)

int main() {
  constexpr int kCount = 1 << 22;
  Rng rng(1);
  Checker check;
  RUN(check, walk_list, 4096, 32, 0, Mirrored(rng.integers(kCount, kCount)), 100);
  std::vector<int> sorted(kCount);
  for (int i = 0; i < kCount; ++i) sorted[i] = 4 * i + rng.below(4);
  RUN(check, binary_search, 1 << 17, 256, 0, Mirrored(sorted), kCount);
  RUN(check, probe_table, 1 << 19, 256, 0, Mirrored(rng.integers(kCount, 4)), kCount - 1);
  return check.report();
}
