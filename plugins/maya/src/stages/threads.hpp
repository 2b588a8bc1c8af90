// The host's threads, for the library and for the loops around it.

#pragma once

#include <algorithm>
#include <myoform.hpp>

namespace myomaya {

class Threads {
public:
    explicit Threads(myo_parallel_for run) : run_(run), backend_(options_for(run)) {}

    const myo::Backend& backend() const { return backend_; }

    // Calls `visit` once for each index below `count`, on any thread. It must not throw.
    template <class Visit>
    void for_each(size_t count, Visit visit) const {
        auto blocks = [&](size_t first, size_t end) {
            for (size_t index = first * block; index < std::min(end * block, count); ++index) visit(index);
        };
        const myo_task task = [](void* job, size_t first, size_t end) {
            (*static_cast<decltype(blocks)*>(job))(first, end);
        };
        run_(nullptr, (count + block - 1) / block, task, &blocks);
    }

private:
    // Fewer points are not worth waking a thread for.
    static constexpr size_t block = 8192;

    static myo_backend_options options_for(myo_parallel_for run) {
        auto options = myo::make<myo_backend_options>();
        options.parallel_for = run;
        return options;
    }

    myo_parallel_for run_;
    myo::Backend backend_;
};

}  // namespace myomaya
