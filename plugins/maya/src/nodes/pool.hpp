// Maya's thread pool. Threads of our own would compete with its parallel evaluation.

#pragma once

#include "../stages/threads.hpp"

namespace myomaya {

// The plugin holds the pool from one of these calls to the other.
void open_pool();
void close_pool();

const Threads& pool();

}  // namespace myomaya
