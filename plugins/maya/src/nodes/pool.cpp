#include "pool.hpp"

#include <maya/MStatus.h>
#include <maya/MThreadPool.h>
#include <maya/MThreadUtils.h>

#include <optional>
#include <vector>

namespace myomaya {

namespace {

// More tasks than threads let one that is free take work from one that is busy with another node.
constexpr size_t tasks_per_thread = 4;

std::optional<Threads> threads;
bool has_pool = false;

struct Range {
    myo_task task;
    void* job;
    size_t first, end;
    bool is_done;
};

MThreadRetVal run_range(void* data) {
    Range& range = *static_cast<Range*>(data);
    range.task(range.job, range.first, range.end);
    range.is_done = true;
    return {};
}

void run_ranges(void* data, MThreadRootTask* root) {
    for (Range& range : *static_cast<std::vector<Range>*>(data)) MThreadPool::createTask(run_range, &range, root);
    MThreadPool::executeAndJoin(root);
}

void parallel_for(void*, size_t count, myo_task task, void* job) noexcept {
    const auto workers = static_cast<size_t>(has_pool ? MThreadUtils::getNumThreads() : 1);
    const size_t tasks = std::min(count, workers > 1 ? workers * tasks_per_thread : 1);
    std::vector<Range> ranges;
    for (size_t at = 0; at < tasks; ++at) {
        ranges.push_back({task, job, count * at / tasks, count * (at + 1) / tasks, false});
    }
    if (tasks > 1) MThreadPool::newParallelRegion(run_ranges, &ranges);
    // This thread does whatever the pool has refused.
    for (Range& range : ranges) {
        if (!range.is_done) run_range(&range);
    }
}

}  // namespace

void open_pool() {
    has_pool = MThreadPool::init() == MS::kSuccess;
    threads.emplace(parallel_for);
}

void close_pool() {
    threads.reset();
    if (has_pool) MThreadPool::release();
    has_pool = false;
}

const Threads& pool() { return threads.value(); }

}  // namespace myomaya
