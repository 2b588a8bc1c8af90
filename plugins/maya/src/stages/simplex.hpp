// Sliders and pose readers in, shape weights out.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "matrix.hpp"

namespace myomaya {

struct SimplexDefinition {
    std::string json;
    myo_solve_mode mode = MYO_SOLVE_AS_STORED;

    bool operator==(const SimplexDefinition& other) const { return json == other.json && mode == other.mode; }
};

struct PoseReader {
    int slider = 0;
    myo_read_part part = MYO_READ_SWING;
    // The world matrices of the joint and its reference.
    Matrix joint = identity, reference = identity;
    // The joint in the frame of the reference, where it reads 0 and where it reads 1.
    Matrix rest = identity, target = identity;
    Vector axis = {1, 0, 0};
    double least = 0, greatest = 1;
};

class SimplexSolver {
public:
    explicit SimplexSolver(const SimplexDefinition& definition);

    // Sliders and readers go by logical index. A missing slider is 0, and one that the definition lacks is ignored.
    std::vector<double> solve(const std::map<unsigned, double>& sliders,
                              const std::map<unsigned, PoseReader>& readers) const;

private:
    // Absent without a definition, as on a node that has just been made.
    std::optional<myo::Simplex> simplex_;
};

}  // namespace myomaya
