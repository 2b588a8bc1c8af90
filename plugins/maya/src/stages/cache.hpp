// Keeps what was compiled from a node's attributes until they change.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace myomaya {

// A counter that rises whenever a description is edited. It is absent while a connection drives the description, which
// may then differ from frame to frame, and between the foreground and the background of cached playback.
using Revision = std::optional<uint64_t>;

// A compiled description. Any number of threads may use one cache at once, each for a different frame.
template <class Description, class Compiled>
class Cache {
public:
    // Calls `read` only if the description may have changed, and compiles only if it did. A description that does
    // not compile throws each time, but is tried once.
    template <class Read>
    std::shared_ptr<const Compiled> get(Revision revision, Read read) {
        return get(revision, read, [](const Description&) { return true; });
    }

    // The same for a description of which a part changes without an edit. `is_current` checks that part.
    template <class Read, class Check>
    std::shared_ptr<const Compiled> get(Revision revision, Read read, Check is_current) {
        auto [entry, known] = snapshot();
        if (!revision || revision != known || !is_current(entry->description)) {
            // No lock is held, because reading may evaluate other nodes.
            Description description = read();
            if (!entry || !(entry->description == description)) entry = std::make_shared<Entry>(std::move(description));
            const std::lock_guard lock(mutex_);
            entry_ = entry;
            revision_ = revision;
        }
        if (!entry->compiled) throw std::runtime_error(entry->failure);
        return {entry, &*entry->compiled};
    }

private:
    struct Entry {
        Description description;
        std::optional<Compiled> compiled;
        std::string failure;

        explicit Entry(Description read) : description(std::move(read)) {
            try {
                compiled.emplace(description);
            } catch (const std::runtime_error& error) {
                failure = error.what();
            }
        }
    };

    std::pair<std::shared_ptr<const Entry>, Revision> snapshot() {
        const std::lock_guard lock(mutex_);
        return {entry_, revision_};
    }

    std::mutex mutex_;
    std::shared_ptr<const Entry> entry_;
    Revision revision_;
};

}  // namespace myomaya
