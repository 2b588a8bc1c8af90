// What the C++ hosts share: they answer the driver as the Rust worker does.

#pragma once

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <myoform.hpp>
#include <string>
#include <vector>

// A file of bare numbers.
template <class T>
std::vector<T> read_array(const std::string& path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::vector<T> values(static_cast<size_t>(file.tellg()) / sizeof(T));
    file.seekg(0).read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(values.size() * sizeof(T)));
    return values;
}

// A result that is wrong must not be timed.
inline void require_within(double error, double bound, const char* what) {
    if (error <= bound) return;
    std::cerr << what << " is " << error << " from the reference, and may be " << bound << "\n";
    std::exit(1);
}

// The calling thread, with the instruction set that MYOFORM_BENCH_SIMD gives as a MYO_SIMD_* number, or the best.
inline myo::Backend one_thread() {
    auto options = myo::make<myo_backend_options>();
    const char* simd = std::getenv("MYOFORM_BENCH_SIMD");
    options.threads = 1, options.simd = simd ? static_cast<myo_simd>(std::atoi(simd)) : MYO_SIMD_BEST;
    return myo::Backend(options);
}

inline std::string simd_name(const myo::Backend& backend) {
    return std::array{"", "portable", "AVX2", "AVX-512", "NEON"}.at(backend.simd());
}

// Prints `note`. Then, for each pass that the driver names, makes `calls` calls and prints the nanoseconds of one. A
// pass is told how many of its calls came before.
inline void serve(const std::string& note, size_t calls,
                  const std::map<std::string, std::function<void(size_t)>>& passes) {
    std::map<std::string, size_t> done;
    std::cout << "{\"note\": \"" << note << "\"}" << std::endl;
    for (std::string name; std::getline(std::cin, name);) {
        const auto& pass = passes.at(name);
        size_t& count = done[name];
        const auto start = std::chrono::steady_clock::now();
        for (size_t call = 0; call < calls; ++call) pass(count++);
        const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
        std::cout << spent.count() / static_cast<double>(calls) << std::endl;
    }
}
