// A node that fails says so once, not on every frame.

#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "cache.hpp"

namespace myomaya {

// Which of a node's outputs have been reported as failing.
class Failures {
public:
    // Returns whether to warn: only on an output's first failure since it last worked or was edited.
    bool is_news(unsigned output, Revision revision) {
        const std::lock_guard lock(mutex_);
        const auto [entry, is_first] = reported_.try_emplace(output, revision);
        return std::exchange(entry->second, revision) != revision || is_first;
    }

    void clear(unsigned output) {
        const std::lock_guard lock(mutex_);
        reported_.erase(output);
    }

private:
    std::mutex mutex_;
    std::map<unsigned, Revision> reported_;
};

// Quotes text as a MEL string, since messages hold names from the scene. Control characters are not kept.
inline std::string mel_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') quoted += '\\';
        quoted += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    return quoted + '"';
}

}  // namespace myomaya
