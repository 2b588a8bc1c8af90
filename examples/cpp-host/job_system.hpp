// Stands in for an engine's job system: a few threads that share out a range.

#pragma once

#include <myoform.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

class JobSystem {
public:
    explicit JobSystem(unsigned helpers) {
        for (unsigned i = 0; i < helpers; ++i) threads_.emplace_back([this] { serve(); });
    }

    ~JobSystem() {
        {
            const std::lock_guard lock(mutex_);
            stopping_ = true;
        }
        changed_.notify_all();
        for (auto& thread : threads_) thread.join();
    }

    // A myo_parallel_for whose `user` is the JobSystem. It takes one job at a time.
    static void parallel_for(void* user, size_t count, myo_task task, void* job) noexcept {
        auto& self = *static_cast<JobSystem*>(user);
        std::unique_lock lock(self.mutex_);
        self.work_ = {count, task, job};
        self.next_ = 0;
        self.unfinished_ = self.threads_.size();
        ++self.round_;
        lock.unlock();
        self.changed_.notify_all();
        self.take_items();
        lock.lock();
        self.changed_.wait(lock, [&] { return self.unfinished_ == 0; });
    }

private:
    void take_items() {
        for (size_t item = next_++; item < work_.count; item = next_++) work_.task(work_.job, item, item + 1);
    }

    void serve() {
        std::unique_lock lock(mutex_);
        for (size_t served = 0;; ++served) {
            changed_.wait(lock, [&] { return stopping_ || round_ > served; });
            if (stopping_) return;
            lock.unlock();
            take_items();
            lock.lock();
            if (--unfinished_ == 0) changed_.notify_all();
        }
    }

    struct {
        size_t count;
        myo_task task;
        void* job;
    } work_{};
    std::atomic<size_t> next_{0};
    size_t round_ = 0, unfinished_ = 0;
    bool stopping_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<std::thread> threads_;
};
